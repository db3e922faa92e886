"""The gate fails on additions, and on nothing else."""

import json
import random
import unittest

from support import COMPILERS, Case, onset, run

HEADER = "int f(); struct D { D(); ~D(); int n; }; struct Late { ~Late(); int n = 1; };\n"
FIRST = HEADER + "int old = f();\nstatic D kept;\ninline int shared = f();\n"
SECOND = HEADER + "static D kept;\ninline int shared = f();\n"


class Gate(Case):
    def setUp(self):
        super().setUp()
        self.baseline = self.folder / "onset.baseline"

    def library(self, first=FIRST, flags="-O2 -g", compiler="g++", **more):
        sources = {"a.cpp": first, "b.cpp": SECOND, **{f"{name}.cpp": more[name] for name in more}}
        return self.build(sources, f"-shared -fPIC {flags}", compiler)

    def accept(self, *arguments):
        done = onset("--write-baseline", self.baseline, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)

    def gate(self, status, *arguments):
        done = onset("--baseline", self.baseline, *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_the_format(self):
        self.accept(self.library())
        self.assertEqual([line for line in self.baseline.read_text().splitlines() if line[0] != "#"],
                         ["onset-baseline 1", "destructor a.cpp kept", "destructor b.cpp kept",
                          "initializer a.cpp (globals)", "initializer b.cpp (globals)",
                          "variable - old", "variable - shared", "variable a.cpp kept",
                          "variable b.cpp kept"])

    def test_additions_are_named_with_their_lines(self):
        additions = {
            "int fresh = f();": "variable initialized at start-up fresh",
            "Late fresh;": "exit-time destructor of fresh",
            "D &get() { static D fresh; return fresh; }": "exit-time destructor of get()::fresh",
            "thread_local D fresh;": "exit-time destructor of fresh",
            "__attribute__((constructor)) void fresh() { f(); }": "start-up initializer fresh()",
            "__attribute__((destructor)) void fresh() { f(); }": "exit-time function fresh()",
            "struct R { R() { f(); } }; static R fresh;": "variable initialized at start-up fresh",
        }
        for compiler in COMPILERS:
            self.accept(self.library(compiler=compiler))
            for addition, message in additions.items():
                with self.subTest(compiler=compiler, addition=addition):
                    output = self.gate(1, self.library(FIRST + addition, compiler=compiler))
                    self.assertIn(f"a.cpp:5: error: new {message} ", output)
                    self.assertEqual(output.count("error:"), 1)

    def test_a_name_that_is_only_renumbered_is_not_new(self):
        macros = ("#define PASTE(a, b) a##b\n#define NAME(line) PASTE(entry_, line)\n"
                  "#define ENTRY static D NAME(__LINE__);\n")
        entries = "ENTRY\nENTRY\nD *(*get)() = [] { static D d; return &d; };\n"
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.accept(self.library(FIRST + macros + entries, compiler=compiler))
                moved = FIRST + macros + "static auto unused = [] {};\n" + entries
                self.assertIn(" 0 gone", self.gate(0, self.library(moved, compiler=compiler)))
                self.gate(1, self.library(moved + "ENTRY\n", compiler=compiler))
        self.accept(self.library(FIRST + "int v1 = f();"))
        self.gate(1, self.library(FIRST + "int v2 = f();"))

    def test_without_lines_a_doubtful_variable_counts(self):
        self.accept(self.library(flags="-O2"))
        addition = "void format(char *); struct B { B() { format(text); } char text[9]; } fresh;"
        self.assertIn("may be initialized at start-up fresh",
                      self.gate(1, self.library(FIRST + addition, "-O2")))

    def test_a_variable_that_was_optimized_away(self):
        registry = ("bool add(const char *); extern int count; extern int (*table[4])();\n"
                    "struct R { R(const char *name) { add(name); } }; static R one(\"1\");\n"
                    "struct T { T(int i) { table[i] = f; } }; static T zeroth(0);\n")
        additions = {'static R two("2");': "calls add(char const*)",
                     'static bool two = add("2");': "calls add(char const*)",
                     "static struct N { N() { count++; } } two;": "writes count",
                     "static T two(2);": "writes table"}
        others = {"c": "int count; int (*table[4])();"}
        for compiler, flags in [("g++", "-O2"), ("g++", "-O2 -g -flto"), ("g++", "-O2 -g1"),
                                ("clang++", "-O2"), ("clang++", "-O2 -gline-tables-only")]:
            self.accept(self.library(FIRST + registry, flags, compiler, **others))
            for addition, message in additions.items():
                with self.subTest(compiler=compiler, flags=flags, addition=addition):
                    library = self.library(FIRST + registry + addition, flags, compiler, **others)
                    self.assertIn(f"optimized away: {message}", self.gate(1, library))
            with self.subTest(compiler=compiler, flags=flags, addition=None):
                edited = FIRST.replace("old = f()", "old = 2 * f()") + registry + "int three = 3;"
                self.assertRegex(self.gate(0, self.library(edited, flags, compiler, **others)),
                                 r" 0 gone\.\n")

    def test_without_lines_containers_hide_nothing_and_raise_no_alarm(self):
        globals_ = ("#include <map>\n#include <string>\n#include <vector>\n"
                    "using Table = std::map<std::string, int>;\n"
                    'std::string name = "onset"; Table table = {{"one", 1}, {"two", 2}};\n'
                    "std::vector<int> list{1, 2, 3}; int row[] = {f(), f(), f()};\n")
        longer = globals_.replace("f(), f()", "f(), f(), f()")
        # A second caller changes what is inlined into the initializer.
        unrelated = 'std::string h(int n) { return "a" + Table{{"b", n}}.begin()->first; }\n'
        unrelated += "int size() { return std::vector<int>{f(), 2}.size(); }\n"
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.accept(self.library(FIRST + globals_, "-O2", compiler))
                self.gate(0, self.library(FIRST + longer + unrelated, "-O2", compiler))
                for use in ('table["three"] = 3', "list.push_back(4)"):
                    hidden = f"static bool hidden = ({use}, true);"
                    self.gate(1, self.library(FIRST + globals_ + hidden, "-O2", compiler))

    def test_a_removal_does_not_pay_for_a_hidden_variable(self):
        declarations = "bool add(int); int g(int);\n"
        self.accept(self.library(FIRST + declarations + "int nested = g(g(1));", "-O2"))
        self.gate(1, self.library(FIRST + declarations + "static bool hidden = add(1);", "-O2"))

    def test_a_baseline_without_side_effects_is_said_to_be_one(self):
        self.accept(self.library())
        self.assertIn("would go unseen in 2 initializers", self.gate(0, self.library(flags="-O2")))
        self.gate(0, "--json", "report.json", self.folder / "program")
        self.assertEqual(json.loads((self.folder / "report.json").read_text())["gate"]["uncompared"], 2)
        self.assertNotIn("unseen", self.gate(0, self.library(flags="-O0")))

    def test_a_new_file_and_a_namesake(self):
        self.accept(self.library())
        output = self.gate(1, self.library(**{"other/b": SECOND}), "--json", "report.json")
        self.assertIn("new start-up initializer", output)
        self.assertIn("other/b.cpp:2: error: new variable initialized at start-up kept", output)
        gate = json.loads((self.folder / "report.json").read_text())["gate"]
        self.assertEqual((gate["verdict"], len(gate["new"]), gate["gone"]), ("failed", 3, []))

    def test_what_is_no_addition(self):
        self.accept(self.library())
        harmless = ("\n\nint first_symbol() { return 1; } int zero; int three = 3;\n"
                    "int lazy(); int leaked() { static int *n = new int(lazy()); return *n; }\n")
        for compiler in COMPILERS:
            for flags in ("-O0", "-O3 -g -fuse-ld=gold", "-Os -fvisibility=hidden"):
                with self.subTest(compiler=compiler, flags=flags):
                    self.assertIn("0 gone", self.gate(0, self.library(harmless + FIRST, flags, compiler)))
        self.assertIn("leaked()::n", self.gate(1, "--gate-first-use", self.folder / "program"))

    def test_another_build_folder(self):
        for compiler in COMPILERS:
            for flags in ("-O2 -g", "-O2 -flto"):
                with self.subTest(compiler=compiler, flags=flags):
                    self.accept(self.library(flags=flags, compiler=compiler))
                    moved = self.build({f"{self.folder}/new/a.cpp": FIRST, "new/b.cpp": SECOND},
                                       f"-shared -fPIC {flags}", compiler, "new/renamed.so")
                    self.assertIn("0 gone", self.gate(0, moved))

    def test_a_file_that_is_named_twice_counts_once(self):
        library = self.library()
        self.accept(library)
        (self.folder / "link").symlink_to(library)
        self.gate(0, library, "link")

    def test_removals_are_mentioned(self):
        self.accept(self.library())
        output = self.gate(0, self.library(FIRST.replace("old = f()", "old = 1")))
        self.assertRegex(output, r"onset.baseline:\d+: note: gone.*variable - old")

    def test_baselines_as_people_save_them(self):
        library = self.library()
        self.accept(library)
        lines = self.baseline.read_text().splitlines()[3:]
        rng = random.Random(1)
        for _ in range(40):
            rng.shuffle(lines)
            blank = lambda: rng.choice([" ", "\t", "   ", "\u00a0"])
            edited = [rng.choice(["", blank()]) + line.replace(" ", blank()) +
                      rng.choice(["", blank(), " # why", "\n", "\n# aside"]) for line in lines]
            text = rng.choice(["", "\ufeff"]) + "\n".join(edited)
            self.baseline.write_bytes(text.replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode())
            self.assertIn("0 gone", self.gate(0, library))

    def test_bad_baselines_name_the_cause(self):
        library = self.library()
        for text, cause in [(b"# ok\nvarible - x\n", ":2: 'varible' is no kind"),
                            (b"variable x\n", ":1: expected 'variable FILE NAME'"),
                            (b"onset-baseline 2\n", "newer release"),
                            (b"<<<<<<< HEAD\n", "merge conflict"),
                            ("variable - x\n".encode("utf-16"), "UTF-16")]:
            with self.subTest(cause=cause):
                self.baseline.write_bytes(text)
                self.assertIn(cause, self.gate(2, library))
                self.assertEqual(onset("--write-baseline", self.baseline, library).returncode, 2)
                self.assertEqual(self.baseline.read_bytes(), text)
        self.baseline.unlink()
        self.assertIn("onset.baseline", self.gate(2, library))

    def test_rewriting_keeps_comments_and_the_entries_of_check(self):
        self.baseline.write_text("# ours\nonset-baseline 1\n# needed early\nvariable - old # ask first\n"
                                 "variable - removed\nuse-before-init - x\n# the end\n")
        self.accept(self.library())
        text = self.baseline.read_text()
        for kept in ("# ours\nonset-baseline 1\n", "# needed early\nvariable - old  # ask first\n",
                     "use-before-init - x\n", "# the end\n"):
            self.assertIn(kept, text)
        self.assertNotIn("removed", text)
        self.assertIn("0 gone", self.gate(0, self.folder / "program"))

    def test_json_replaces_neither_the_baseline_nor_the_input(self):
        library = self.library()
        self.accept(library)
        before = self.baseline.read_bytes(), library.read_bytes()
        self.assertIn("which is the baseline", self.gate(2, "--json", "onset.baseline", library))
        self.assertIn("which is to be scanned", self.gate(2, "--json", "./program", library))
        self.assertEqual((self.baseline.read_bytes(), library.read_bytes()), before)

    def test_never_passes_what_it_could_not_examine(self):
        library = self.library()
        self.accept(library)
        before = self.baseline.read_text()
        self.assertNotIn("passed", self.gate(2, library, "missing"))
        self.assertEqual(onset("--write-baseline", self.baseline, library, "missing").returncode, 2)
        run("strip", library)
        self.assertIn("stripped", self.gate(2, library))
        self.assertEqual(onset("--write-baseline", self.baseline, library).returncode, 2)
        self.assertEqual(self.baseline.read_text(), before)

        self.accept("--allow-partial", library)
        self.assertIn("only in part", self.gate(0, "--allow-partial", library))
        self.gate(1, "--allow-partial", self.library(flags="-O2 -s", c="int f(); static int n = f();"))


if __name__ == "__main__":
    unittest.main()
