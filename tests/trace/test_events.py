"""Which events a program has, in which order, under which names and at what cost."""

import os
import subprocess
import unittest
from pathlib import Path

from support import COMPILERS, LINKERS, run
from tracing import FIXTURES, MS, READY, Case, wait_until

# Each with the milliseconds that it sleeps itself.
STORY = [
    ("initializer", "in_library", 12), ("initializer", "early()", 3),
    ("initializer", "in_first", 20), ("first-use", "outer()::value", 4),
    ("first-use", "inner()::value", 8), ("initializer", "pages", 2),
    ("first-use", "main::in_main", 2), ("destructor", "farewell()", 7),
    ("destructor", "main::in_main", 2), ("destructor", "next_pair", 0), ("destructor", "pair", 4),
    ("destructor", "in_first", 10),
]


class KnownOrder(Case):
    def check_story(self, compiler, flags):
        self.need(compiler)
        if "-static" in flags or "-static-pie" in flags:
            library = [FIXTURES / "library.cpp"]
        else:
            run(compiler, "-g", *set(flags) - {"-no-pie", "-fno-pie"}, "-shared", "-fPIC",
                FIXTURES / "library.cpp", "-o", "liblibrary.so", cwd=self.folder)
            library = ["-Wl,--no-as-needed", "./liblibrary.so"]
        run(compiler, "-std=c++17", "-g", *flags, *library, FIXTURES / "first.cpp",
            FIXTURES / "second.cpp", "-o", "app", cwd=self.folder)
        trace = self.trace("./app")
        self.assertEqual((trace.status, trace.stdout, trace.json["notes"]), (3, "11\n", []))

        story = list(STORY)
        if len(library) == 1:  # a priority then goes before the library's file too
            story[:2] = story[1], story[0]
        events = [trace.one(kind, name) for kind, name, _ in story]
        self.assertEqual(events, sorted(events, key=lambda event: event["start_ns"]))
        for event, (_, _, ms) in zip(events, story):
            self.assert_slept(event["self_ns"], ms)
        self.assert_slept(trace.one("destructor", "late()")["self_ns"], 3)
        self.check_details(trace, "liblibrary.so" if story == STORY else "app")
        self.check_phases(trace)

    def check_details(self, trace, library):
        first = trace.one("initializer", "in_first")
        outer, inner = (trace.one("first-use", f"{name}()::value") for name in ("outer", "inner"))
        self.assertEqual(first["variables"], ["in_first", "from_statics"])
        self.assertEqual(first["file"], str(FIXTURES / "first.cpp"))
        self.assertEqual((Path(inner["file"]).name, inner["line"]), ("first.cpp", 5))
        self.assertEqual([first["depth"], outer["depth"], inner["depth"]], [0, 1, 2])
        self.assertEqual(first["self_ns"], first["duration_ns"] - outer["duration_ns"])
        self.assertEqual(outer["self_ns"], outer["duration_ns"] - inner["duration_ns"])
        self.assertIn(trace.one("initializer", "pages")["page_faults"], range(300, 340))
        self.assertLess(first["page_faults"], 40)
        self.assertEqual(trace.all("first-use", "shared_by_all"), [])
        self.assert_slept(trace.one("initializer", "shared_by_all")["self_ns"], 5)
        for kind in ("initializer", "destructor"):
            self.assertEqual(trace.one(kind, "in_library")["module"], str(self.folder / library))
        self.assertEqual({event["thread"] for event in trace.events}, {trace.processes[0]["pid"]})
        self.assertEqual({event["outcome"] for event in trace.events}, {"done"})

    def check_phases(self, trace):
        (process,) = trace.processes
        phases = {name: phase["duration_ns"] for name, phase in process["phases"].items()}
        for name, ms in {"loading": 0, "initializers": 54, "main": 17, "exit": 32}.items():
            self.assert_slept(phases[name], ms)
        self.assertEqual(sum(phases.values()), process["duration_ns"])
        self.assertEqual(trace.json["startup_ns"], phases["loading"] + phases["initializers"])
        for event in trace.events:
            if event["kind"] != "first-use":
                expected = "exit" if event["kind"] == "destructor" else "initializers"
                self.assertEqual(event["phase"], expected, event)

    def test_both_compilers_and_ways_of_binding(self):
        for compiler in COMPILERS:
            for flags in ("-O0", "-O2", "-O2 -fno-plt", "-O2 -Wl,-z,now", "-O0 -fno-plt -Wl,-z,now",
                          "-O2 -no-pie -fno-pie", "-O2 -static-libstdc++", "-O2 -static",
                          "-O1 -static-pie"):
                with self.subTest(compiler=compiler, flags=flags):
                    self.check_story(compiler, flags.split())

    def test_linkers(self):
        for linker in LINKERS[1:]:
            with self.subTest(linker=linker):
                self.need(f"ld.{linker}")
                self.check_story("g++", ["-O2", f"-fuse-ld={linker}"])

    def test_llvms_library(self):
        self.need("clang++")
        self.check_story("clang++", ["-O2", "-stdlib=libc++"])


class FirstUses(Case):
    def test_who_waited_for_whom(self):
        # The owner goes on only once both others sleep in the kernel, which they do in the guard.
        trace = self.trace(self.program("""
            #include <atomic>
            std::atomic<int> waiters[2];
            pthread_t threads[2];
            int shared();
            void *wait(void *slot) { waiters[(long)slot] = gettid(); shared(); return nullptr; }
            int make() {
                for (long i = 0; i < 2; i++) {
                    pthread_create(&threads[i], nullptr, wait, (void *)i);
                    while (!is_asleep(waiters[i])) pause_ms(1);
                }
                return pause_ms(20);
            }
            int shared() { static int value = make(); return value; }
            int main() {
                shared();
                for (int i = 0; i < 2; i++)
                    pthread_join(threads[i], nullptr), printf("%d\\n", waiters[i].load());
            }""", "-Wl,-z,now"))
        use = trace.one("first-use", "shared()::value")
        threads = [int(word) for word in trace.stdout.split()]
        self.assertEqual([waiter["thread"] for waiter in use["waiters"]], threads)
        for waiter, wait in zip(use["waiters"], trace.json["waits"]):
            self.assert_slept(waiter["duration_ns"], 20)
            self.assertEqual((wait["name"], wait["holder"]), (use["name"], use["thread"]))
        self.assertRegex(trace.text, f"thread ({threads[0]}|{threads[1]}) waited")

    def test_a_throw_and_a_retry(self):
        trace = self.trace(self.program("""
            int tries;
            int get() { static int value = tries++ ? 1 : throw 1; return value; }
            int main() { try { get(); } catch (int) {} return get() + get(); }"""))
        self.assertEqual(trace.status, 2)
        self.assertEqual([use["outcome"] for use in trace.all("first-use", "get()::value")],
                         ["failed", "done"])

    def test_statics_without_thread_safety_are_owned_up_to(self):
        trace = self.trace(self.program("int main() { static Slow bare(0, 0); }", "-fno-threadsafe-statics"))
        self.assertRegex(trace.text, "note: program: .*without thread safety.* 1")

    def test_onset_variables_even_when_stripped(self):
        source = """
            #include <onset/onset.h>
            static int fill(int *value) { *value = pause_ms(3); return 0; }
            static void empty(int *value) { pause_ms(*value); }
            ONSET_LAZY(int, table, fill, empty);
            static int configure(int *value) { *value = *table(); return 0; }
            ONSET_GLOBAL(int, config, configure, NULL);
            ONSET_THREAD_LOCAL(int, arena, fill, empty);
            int main(void) { ONSET_STATIC(int, size, pause_ms(2)); return *arena() - size - 1; }"""
        library = Path(os.environ["ONSET_LIBRARY"])
        for flags in ("-O2", "-O2 -s"):
            with self.subTest(flags=flags):
                trace = self.trace(self.program(source, f"{flags} -I{os.environ['ONSET_INCLUDE']} "
                                                f"{library} -Wl,-rpath,{library.parent}", "gcc"))
                self.assertEqual(trace.status, 0)
                uses = [event for event in trace.events if event["kind"] == "first-use"]
                self.assertEqual([(use["name"].split("::")[-1], use["depth"]) for use in uses],
                                 [("config", 1), ("table", 2), ("size", 0), ("arena", 0)])
                self.assertEqual({use["file"] for use in uses}, {"program.c"})
                for name in ("table", "arena"):
                    for kind in ("first-use", "destructor"):
                        self.assert_slept(trace.one(kind, name)["self_ns"], 3)
                        self.assertEqual(trace.one(kind, name)["module"], str(self.folder / "program"))


class Teardown(Case):
    def test_dlopen_and_dlclose_twice_on_another_thread(self):
        plugin = self.library("static Slow plugged(5, 4);", "plugin.so")
        trace = self.trace(self.program("""
            void *work(void *) {
                for (int i = 0; i < 2; i++) dlclose(dlopen("./plugin.so", RTLD_NOW));
                return nullptr;
            }
            int main() {
                pthread_t thread;
                pthread_create(&thread, nullptr, work, nullptr);
                pthread_join(thread, nullptr);
            }"""))
        made, destroyed = (trace.all(kind, "plugged") for kind in ("initializer", "destructor"))
        loads = trace.json["loads"]
        self.assertEqual([load["name"] for load in loads], ["dlopen plugin.so"] * 2)
        story = [event for row in zip(loads, made, destroyed) for event in row]
        self.assertEqual(len(story), 6)
        for before, after in zip(story, story[1:]):
            self.assertLessEqual(before["end_ns"], after["start_ns"])
        self.assertEqual({(event["module"], event["phase"]) for event in story}, {(str(plugin), "main")})
        self.assertNotIn(trace.processes[0]["pid"], {event["thread"] for event in story})
        self.assert_slept(destroyed[1]["self_ns"], 4)

    def test_plugins_that_take_each_others_places(self):
        for name in "abc":
            self.library(f"static Slow in_{name}(0, 0);", f"{name}.so")
        trace = self.trace(self.program("""
            int main() {
                void *open[3] = {};
                for (unsigned i = 0, seed = 7; i < 200; i++) {
                    int which = rand_r(&seed) % 3;
                    char path[] = {'.', '/', char('a' + which), '.', 's', 'o', 0};
                    printf("%s in_%c\\n", open[which] ? "destructor" : "initializer", 'a' + which);
                    open[which] = open[which] ? (dlclose(open[which]), nullptr) : dlopen(path, RTLD_NOW);
                }
            }"""))
        told = [f"{event['kind']} {name}" for event in trace.events if event["phase"] == "main"
                for name in event.get("variables", [event["name"]]) if name.startswith("in_")]
        self.assertEqual(told, trace.stdout.splitlines())

    def test_dlopen_inside_an_initializer(self):
        self.library("Slow plugged(30, 0);", "plugin.so")
        trace = self.trace(self.program('void *handle = dlopen("./plugin.so", RTLD_NOW); int main() {}'))
        outer, inner = trace.one("initializer", "handle"), trace.one("initializer", "plugged")
        self.assertEqual(inner["depth"], 1)
        self.assertLess(outer["self_ns"], outer["duration_ns"] - 29 * MS)

    def test_every_kind_of_handler(self):
        trace = self.trace(self.program("""
            #include <string>
            std::string text(100, 'x');
            thread_local Slow per_thread(0, 3);
            void with_status(int status, void *word) { printf("%d %s", status, (char *)word); }
            int main() {
                static Slow several[2] = {{0, 1}, {0, 1}};
                on_exit(with_status, strdup("bye"));
                return per_thread.destroying;
            }"""))
        self.assertEqual((trace.status, trace.stdout), (3, "3 bye"))
        self.assertEqual(trace.one("destructor", "per_thread")["via"], "thread-exit-handler")
        self.assertEqual(trace.one("destructor", "with_status(int, void*)")["via"], "exit-handler")
        self.assert_slept(trace.one("destructor", "main::several")["self_ns"], 2)
        self.assertEqual(trace.one("destructor", "text")["module"], str(self.folder / "program"))

    def test_a_thread_locals_destructor_is_named_after_it(self):
        self.library("#include <string>\nnamespace lib { thread_local std::string first, second; }"
                     'extern "C" int use() { return lib::second.size(); }', "libuse.so")
        source = """
            thread_local Slow first(0, 1), second(0, 2);
            void *work(void *) { thread_local Slow own(0, 0); return (void *)own.destroying; }
            int main(int count, char **words) {
                pthread_t thread;
                pthread_create(&thread, NULL, work, NULL), pthread_join(thread, NULL);
                if (count > 1)
                    ((int (*)())dlsym(dlopen(words[1], RTLD_NOW), "use"))();
                return first.destroying - 1;
            }"""
        own = [(name, "program") for name in ("work(void*)::own", "second", "first")]
        plugged = [(name, "libuse.so") for name in ("lib::second", "lib::first")]
        for compiler, flags, words in (("g++", "-O2", ["./libuse.so"]), ("g++", "-O2 -static", []),
                                       ("clang++", "-O0", ["./libuse.so"])):
            with self.subTest(compiler=compiler, flags=flags):
                trace = self.trace(self.program(source, flags, compiler), *words)
                expected = own + plugged if words else own
                self.assertEqual([(event["name"], Path(event["module"]).name) for event in trace.events
                                  if event.get("via") == "thread-exit-handler"], expected)

    def test_a_thread_local_that_lies_in_another_module_gets_no_wrong_name(self):
        shared = "inline thread_local Slow shared(0, 0);"
        library = self.library("Slow &other() { thread_local Slow unused(0, 0); return unused; }" +
                               shared + "long use() { return shared.destroying; }", "libuse.so", "",
                               "clang++")
        trace = self.trace(self.program(
            shared + "long use(); int main() { return use() + shared.destroying; }", library, "clang++"))
        (name,) = [event["name"] for event in trace.events if event.get("via") == "thread-exit-handler"]
        self.assertIn(name, ("shared", "Slow::~Slow()"))

    def test_a_plugin_that_is_gone_by_the_end(self):
        plugin = self.library("Slow plugged(0, 0);", "plugin.so")
        child = self.start(self.program(f"""
            int main() {{
                dlclose(dlopen("./plugin.so", RTLD_NOW));
                {READY}, getchar();
                return unlink("plugin.so");
            }}"""), stdin=subprocess.PIPE)
        self.assertEqual(child.stdout.readline(), "ready\n")
        wait_until(lambda: str(plugin) in Path(f"/proc/{child.pid}/maps").read_text(),
                   "the command holds the plugin")
        trace = self.finish(child)
        self.assertEqual(trace.status, 0)
        self.assertEqual(trace.one("initializer", "plugged")["outcome"], "done")


unittest.main()
