"""Options, exit codes, and the text and Chrome reports."""

import json
import os
import re
import unittest

from tracing import MS, Case

MANY = "".join(f"__attribute__((constructor)) void made_{n}() {{ static Slow local(0, 0); }}\n"
               for n in range(40)) + "Slow slowest(150, 0); int main() {}"


class Reports(Case):
    def test_the_default_is_a_ranking_on_one_screen(self):
        lines = self.onset(self.program(MANY), env={"LC_ALL": "C.UTF-8"}).stderr.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 100)
        after = lambda title: lines[next(i for i, line in enumerate(lines) if title in line) + 1]
        self.assertRegex(after("Libraries"), "█{10}.* program ")
        self.assertRegex(after("Initializers"), "█{10}.* program.cpp: slowest")
        for phase in ("loading and relocating", "initializers", "main", "exit"):
            self.assertRegex("\n".join(lines[1:5]), f"%  {phase}")

    def test_waits_a_wrapper_and_a_budget_share_the_screen(self):
        program = self.program(MANY.replace("int main() {}", """
            void *use(void *) { static Slow stuck(60000, 0); return NULL; }
            int main() {
                pthread_t thread;
                for (int i = 0; i < 2; i++)
                    pthread_create(&thread, NULL, use, NULL), pause_ms(100);
            }"""))
        for command in ([program], ["sh", "-c", f"exec {program}"]):
            with self.subTest(command=command):
                text = self.onset("--budget", "100s", "--", *command).stderr
                self.assertLessEqual(len(text.splitlines()), 24, text)
                for words in ("program.cpp: slowest", "Still running", "Destructors", "budget"):
                    self.assertIn(words, text)

    def test_bars_are_ascii_in_the_c_locale(self):
        text = self.onset(self.program(MANY), env={"LC_ALL": "C"}).stderr
        self.assertTrue(text.isascii() and "#" * 10 in text, text)

    def test_top_and_all(self):
        program = self.program(MANY)
        self.assertIn("Initializers, the slowest 12 of", self.onset("-n", "12", program).stderr)
        trace = self.trace(program, flags=["--all"])
        listed = re.findall(r"\d  (initializer|first-use|destructor) +(\S+?):? ", trace.text)
        self.assertEqual(listed, [(event["kind"], event["name"].split()[0]) for event in trace.events])

    def test_chrome_events_match_the_json(self):
        trace = self.trace(self.program(MANY), flags=["--chrome", "chrome.json"])
        chrome = json.loads((self.folder / "chrome.json").read_text())["traceEvents"]
        self.assertEqual(
            [(each["cat"], each["name"], each["tid"], round(each["ts"] * 1000), round(each["dur"] * 1000))
             for each in chrome if each["ph"] == "X"],
            [(each["kind"], each["name"], each["thread"], each["start_ns"], each["duration_ns"])
             for each in trace.events])
        self.assertEqual([each["name"] for each in chrome if each["ph"] == "b"],
                         ["loading", "initializers", "main", "exit"])

    def test_json_on_standard_output(self):
        report = json.loads(self.onset("--json", "-", "--no-faults", "true").stdout)
        self.assertEqual(report["format"], 1)
        self.assertEqual({event["page_faults"] for event in report["events"]}, {None})

    def test_names_stay_text(self):
        program = self.program("Slow odd(9, 0); int main() {}").rename(
            self.folder / os.fsdecode(b"a\x1b[2J\xff\n\"b"))
        trace = self.trace(program, "\x1b]0;title\x07", flags=["--all", "--chrome", "chrome.json"])
        self.assertNotRegex(trace.text, "[\x00-\x09\x0b-\x1f]")
        self.assertTrue(trace.one("initializer", "odd")["module"].endswith('a\\x1b[2J\\xff\\x0a"b'))
        self.assertIn("traceEvents", json.loads((self.folder / "chrome.json").read_bytes()))

    def test_a_separate_debug_file(self):
        self.need("objcopy")
        program = self.program("Slow apart(0, 0); int main() {}")
        (self.folder / "symbols").mkdir()
        self.run_plain("objcopy", "--only-keep-debug", program, "symbols/program.debug")
        self.run_plain("objcopy", "--strip-all", "--add-gnu-debuglink=symbols/program.debug", program)
        self.assertEqual(self.trace(program).all("initializer", "apart"), [])
        self.assertTrue(self.trace(program, flags=["--debug-dir", "symbols"]).all("initializer", "apart"))


class Gate(Case):
    def counting(self, rest):
        """A program that knows how often it has run before."""
        return self.program("""
            int count_run() { FILE *file = fopen("runs", "a"); fputc('x', file); return ftell(file) - 1; }
            int run = count_run();""" + rest)

    def test_the_median_is_neither_the_first_nor_the_last_nor_the_mean(self):
        program = self.counting("const int times[] = {1500, 60, 60, 60, 1};"
                                "int varies = pause_ms(times[run]); int main() {}")
        trace = self.trace(program, flags=["--runs", "5", "--budget", "300ms"])
        self.assertEqual((trace.status, trace.json["runs"], trace.json["within_budget"]), (0, 5, True))
        self.assert_slept(trace.one("initializer", "varies")["duration_ns"], 60)
        self.assertLess(trace.one("initializer", "varies")["duration_ns"], 300 * MS)

    def test_a_failing_run_is_the_last(self):
        trace = self.trace(self.counting("int main() { return run == 1; }"), flags=["--runs", "5"])
        self.assertEqual((trace.status, trace.json["runs"]), (1, 2))

    def test_budget(self):
        program = self.program("Slow slow(20, 0); int main(int count, char **) { return count - 1 ? 7 : 0; }")
        for budget, arguments, status, word in (("10ms", [], 1, "Over"), ("30s", [], 0, "Within"),
                                                ("0.01s", ["fail"], 7, "Over")):
            done = self.onset("--budget", budget, "--", program, *arguments)
            self.assertEqual(done.returncode, status)
            self.assertIn(f"{word} budget", done.stderr)
        self.assertEqual(self.onset("--budget=10ms", "sh", "-c", f"{program}; true").returncode, 1)

    def test_main_is_outside_the_budget(self):
        self.assertEqual(self.onset("--budget", "900ms", "sleep", "1").returncode, 0)


class Errors(Case):
    def test_mistakes_are_found_before_the_run(self):
        self.write("app", "#!/bin/sh\necho ran\n").chmod(0o755)
        for flags, message in ((["--nonsense"], "Unknown option"), (["--runs", "0"], "--runs"),
                               (["--top", "0"], "--top"), (["--budget", "50"], "its unit"),
                               (["--budget", "-1ms"], "its unit"), (["--budget", "nanms"], "its unit"),
                               (["--html", "absent/x"], "No such file"), (["--json", "."], "directory"),
                               (["--json", "app/x"], "Not a directory"), (["--json", ""], "empty"),
                               (["--json", "x", "--html", "./x"], "share"),
                               (["--json", "-", "--chrome", "-"], "standard output"),
                               (["--json", "app"], "overwrite")):
            with self.subTest(flags=flags):
                done = self.onset(*flags, "--", "./app")
                self.assertEqual((done.returncode, done.stdout), (125, ""))
                self.assertIn(message, done.stderr)

    def test_exit_codes_are_those_of_env(self):
        self.write("plain", "text")
        for arguments, status in (([], 125), (["--"], 125), (["--json"], 125), (["./absent"], 127),
                                  (["absent-from-path"], 127), (["./plain"], 126), (["/"], 126)):
            with self.subTest(arguments=arguments):
                done = self.onset(*arguments)
                self.assertEqual(done.returncode, status)
                self.assertRegex(done.stderr, "^onset: ")

    def test_a_report_that_cannot_be_written(self):
        done = self.onset("--json", "/dev/full", "true")
        self.assertEqual(done.returncode, 125)
        self.assertIn("No space", done.stderr)

    def test_options_after_the_program_are_its_own(self):
        self.assertEqual(self.onset("-a", "-n", "3", "printf", "%s", "--help").stdout, "--help")
        self.assertIn("--budget", self.onset("--help").stdout)


unittest.main()
