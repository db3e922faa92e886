"""A traced program behaves as it does untraced."""

import os
import pty
import resource
import shutil
import signal
import unittest
from pathlib import Path

from support import ONSET, run
from tracing import READY, Case

SURROUNDINGS = """
    #include <dirent.h>
    #include <errno.h>
    #include <initializer_list>
    #include <sys/auxv.h>
    int early_errno = errno;
    int main(int count, char **words) {
        for (int i = 0; i < count; i++) printf("argument [%s]\\n", words[i]);
        for (char **next = environ; *next; next++) puts(*next);
        DIR *files = opendir("/proc/self/fd");
        while (dirent *file = readdir(files)) printf("file %s\\n", file->d_name);
        char line[4096];
        for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
            for (const char *key : {"Name", "SigBlk", "SigIgn", "SigCgt", "TracerPid", "Threads", "Umask"})
                if (!strncmp(line, key, strlen(key))) fputs(line, stdout);
        printf("%d %lu %d %d\\n", early_errno, getauxval(AT_PAGESZ), wait(nullptr), getpgrp());
        while (fgets(line, sizeof line, stdin)) fputs(line, stdout);
        fputs("to standard error\\n", stderr);
        return 42;
    }"""


class Behaviour(Case):
    def assert_as_untraced(self, *command, **options):
        plain, traced = self.run_plain(*command, **options), self.trace(*command, **options)
        self.assertEqual((traced.status, traced.stdout), (plain.returncode, plain.stdout))
        self.assertTrue(traced.text.startswith(plain.stderr), traced.text)
        return traced

    def test_arguments_environment_files_and_signals(self):
        def unusual():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        for flags in ("", "-static"):
            program = self.program(SURROUNDINGS, flags)
            for wrapper in ([], ["env", "ADDED=1"]):
                for environment, setup in (({"ONE": "1", "TWO": ""}, None), ({}, unusual),
                                           ({"GLIBC_TUNABLES": "glibc.malloc.perturb=1"}, None)):
                    with self.subTest(flags=flags, wrapper=wrapper, environment=environment):
                        trace = self.assert_as_untraced(*wrapper, program, "--help", "", "a b", "--",
                                                        input="typed\n", env=environment, preexec_fn=setup)
                        self.assertEqual(trace.status, 42)

    def test_each_of_several_runs_starts_alike(self):
        program = self.program(SURROUNDINGS)
        self.assertEqual(self.trace(program, flags=("--runs", "3"), input="", env={}).stdout,
                         3 * self.run_plain(program, input="", env={}).stdout)

    def test_closed_standard_files_stay_closed(self):
        program = self.program("#include <fcntl.h>\n"
                               "int main() { return (fcntl(0, F_GETFD) < 0) + 2 * (fcntl(2, F_GETFD) < 0); }")
        trace = self.trace(program, preexec_fn=lambda: (os.close(0), os.close(2)))
        self.assertEqual(trace.status, 3)

    def test_its_own_preload_and_auditor(self):
        self.library('Slow preloaded(0, 0); extern "C" int rand() { return 77; }', "preload.so")
        self.library("""
            unsigned la_version(unsigned version) { return 1; }
            unsigned la_objopen(void *map, long space, void *cookie) { return 3; }
            void la_preinit(void *cookie) { write(1, "preinit\\n", 8); }
            unsigned long la_symbind64(unsigned long *symbol, unsigned index, void *from, void *to,
                                       unsigned *flags, const char *name) {
                if (!strcmp(name, "rand")) write(1, "bound\\n", 6);
                return symbol[1];
            }""", "auditor.so", compiler="gcc")
        program = self.program("""
            Slow own(0, 0);
            int main() { printf("%d %s %s\\n", rand(), getenv("LD_PRELOAD"), getenv("LD_AUDIT")); }""")
        variables = {"LD_PRELOAD": "./preload.so", "LD_AUDIT": "./auditor.so"}
        trace = self.assert_as_untraced("env", *(f"{k}={v}" for k, v in variables.items()), program)
        self.assertEqual(trace.stdout, "preinit\nbound\n77 ./preload.so ./auditor.so\n")
        # The command is under them too, here.
        inherited = self.trace(program, env=variables)
        self.assertTrue(inherited.stdout.endswith(trace.stdout), inherited.stdout)
        for each in (trace, inherited):
            for name in ("preloaded", "own"):
                self.assertEqual(len(each.all("initializer", name) + each.all("destructor", name)), 2)

    def test_dlopen_searches_its_callers_runpath(self):
        (self.folder / "private").mkdir()
        self.library("Slow hidden(0, 0);", "private/libhidden.so")
        self.library('bool opens() { return dlopen("libhidden.so", RTLD_NOW); }', "libhost.so",
                     "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
        trace = self.assert_as_untraced(self.program("""
            bool opens();
            int main() { printf("%d", !!dlopen("libhidden.so", RTLD_NOW)), printf("%d", opens()); }""",
                                                     "-L. -lhost -Wl,--enable-new-dtags,-rpath,$ORIGIN"))
        self.assertEqual(trace.stdout, "01")

    def test_a_library_with_much_static_thread_storage(self):
        self.library('__thread char block[100000] __attribute__((tls_model("initial-exec")));'
                     "int use() { return ++block[5]; }", "large.so")
        trace = self.assert_as_untraced(self.program("int use(); int main() { return use(); }", "./large.so"))
        self.assertEqual(trace.status, 1)

    def test_a_thread_that_unwinds_out_of_a_first_use(self):
        trace = self.assert_as_untraced(self.program("""
            int get(bool stall) { static int value = stall ? (pthread_exit(nullptr), 0) : 8; return value; }
            int main() {
                pthread_t thread;
                pthread_create(&thread, nullptr, [](void *) -> void * { get(true); abort(); }, nullptr);
                pthread_join(thread, nullptr);
                return get(false);
            }"""))
        self.assertEqual([use["outcome"] for use in trace.all("first-use", "get(bool)::value")],
                         ["failed", "done"])

    def test_a_library_in_a_namespace_of_its_own(self):
        self.library("Slow apart(0, 0);", "plugin.so")
        trace = self.assert_as_untraced(self.program(
            'int main() { return dlclose(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW)); }'))
        self.assertEqual(len(trace.all("initializer", "apart") + trace.all("destructor", "apart")), 2)

    def test_under_address_sanitizer(self):
        trace = self.assert_as_untraced(self.program(
            'Slow checked(0, 0); int main() { static Slow local(0, 0); puts("fine"); }', "-fsanitize=address"))
        self.assertEqual((trace.stdout, len(trace.all("first-use", "main::local"))), ("fine\n", 1))

    def test_its_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"typed\n")
        child = self.start(self.program("""
            int main() {
                char line[16];
                fgets(line, sizeof line, fopen("/dev/tty", "r"));
                printf("%d %d %s", isatty(0), tcgetpgrp(0) == getpgrp(), line);
            }"""), stdin=terminal, preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)))
        self.assertEqual(self.finish(child).stdout, "1 1 typed\n")

    def test_its_own_signal_handler(self):
        child = self.start(self.program(f"""
            int main() {{ signal(SIGTERM, [](int) {{ exit(11); }}); {READY}; for (;;) pause(); }}"""))
        child.stdout.readline()
        child.terminate()
        self.assertEqual(self.finish(child).status, 11)

    def test_a_limit_on_file_size(self):
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        trace = self.trace(self.program("Slow small(0, 0); int main() {}"), preexec_fn=limit)
        self.assertEqual((trace.status, len(trace.all("destructor", "small"))), (0, 1))

    def test_a_moved_install_needs_no_root_and_leaves_nothing(self):
        run(os.environ["ONSET_CMAKE"], "--install", os.environ["ONSET_BUILD"], "--prefix", self.folder / "old")
        prefix = (self.folder / "old").rename(self.folder / "new place")
        (self.folder / "link").symlink_to(prefix / "bin" / Path(ONSET).name)
        self.folder.chmod(0o755)
        scratch = self.folder / "scratch"
        scratch.mkdir()
        scratch.chmod(0o777)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        options = {"cwd": scratch, "env": {"HOME": scratch, "TMPDIR": scratch}, **nobody}
        for flags in ("", "-static"):
            program = self.program("Slow moved(5, 0); int main() {}", flags)
            done = self.run_plain(self.folder / "link", "trace", "--all", "--", program, **options)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("moved", done.stderr)
        self.assertEqual(list(scratch.iterdir()), [])

        shutil.rmtree(next(prefix.rglob("onset-agent.so")).parent)
        done = self.run_plain(self.folder / "link", "trace", "--", program)
        self.assertEqual(done.returncode, 125)
        self.assertIn("agent is missing", done.stderr)


unittest.main()
