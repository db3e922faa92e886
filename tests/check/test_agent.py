"""The agent under stress, and under installed programs: none may behave differently."""
import shutil
import sys
import unittest

from support import FIXTURES, HERE, build, check, run


class Unchanged(unittest.TestCase):
    def assert_unchanged(self, *command, times=1, options=()):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        plain = run(*command)
        self.assertEqual(plain.returncode, 0, plain.stdout + plain.stderr)
        for _ in range(times):
            checked = check(*command, options=options)
            self.assertEqual((checked.returncode, checked.stdout, checked.found),
                             (0, plain.stdout, set()), checked.stderr)
        return checked.report

    def assert_watched_and_unchanged(self, source, *arguments, flags=(), times=1):
        program = build("g++ -O2 -g", *flags, FIXTURES / source)
        report = self.assert_unchanged(program, *arguments, times=times)
        self.assertGreater(report["modules"][0]["variables"], 0)
        return report

    def test_threads_signals_and_system_calls_on_watched_pages(self):
        self.assert_watched_and_unchanged("stress.cpp", times=5)

    def test_instructions_of_many_shapes(self):
        report = self.assert_watched_and_unchanged("instructions.cpp", flags=["-fno-toplevel-reorder"])
        self.assertEqual(report["unexamined"], [])

    def test_sleeping_threads_do_not_notice(self):
        plugin = build("g++ -O2 -shared -fPIC", FIXTURES / "plugin.cpp")
        self.assert_watched_and_unchanged("sleepers.cpp", plugin, times=5)

    def test_busy_page_stays_watched(self):
        result = check(build("g++ -O2 -g", FIXTURES / "hot.cpp"))
        self.assertEqual((result.stdout, result.found), ("20000000\n", {("use-before-init", "limit")}))

    def test_sanitized_program(self):
        program = build("g++ -fsanitize=address", FIXTURES / "stress.cpp")
        report = self.assert_unchanged(program, options=["--allow-partial"])
        self.assertIn("sanitizer", report["modules"][0]["partial"])

    def test_clang(self):
        self.assert_unchanged("clang", "-O2", "-S", "-o", "-", FIXTURES / "hot.cpp")

    def test_cmake(self):
        self.assert_unchanged("cmake", "-E", "capabilities")

    def test_gdb(self):
        self.assert_unchanged("gdb", "-nx", "-batch", "-ex", "print 6 * 7")

    def test_node(self):
        self.assert_unchanged("node", "-p", "[...'onset'].sort().join()")

    def test_git(self):
        self.assert_unchanged("git", "hash-object", HERE / "support.py")

    def test_python(self):
        self.assert_unchanged(sys.executable, "-c", "import decimal, json; print(json.dumps(1))")
