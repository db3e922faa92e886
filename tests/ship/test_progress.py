"""Long work shows progress on a terminal, and leaves the screen as it would be without."""
import functools
import os
import re
import shlex
import shutil

from support import ONSET, ORDER_BUG, Terminal
from toolchain import TestCase, build, check, new_folder, run

COLUMNS = 80


def screen(output):
    """The rows that a terminal is left with."""
    rows, column = [""], 0
    for token in re.findall(r"\033\[[\d;]*[mK]|.", output, re.S):
        if token == "\033[K":
            rows[-1] = rows[-1][:column]
        elif token == "\r":
            column = 0
        elif token == "\n":
            rows.append("")
        elif len(token) == 1:
            if column == COLUMNS:
                rows.append("")
                column = 0
            rows[-1] = rows[-1][:column].ljust(column) + token + rows[-1][column + 1:]
            column += 1
    return [row.rstrip() for row in rows]


def on_terminal(*command, **options):
    with Terminal(*command, **options) as terminal:
        return terminal.read()


@functools.cache
def long_scan():
    """A command that needs a second of this machine's processor, and its result."""
    library = check("g++", "-print-file-name=libstdc++.a").strip()
    for count in (2 ** power for power in range(1, 10)):
        command = [str(ONSET), "scan", *[library] * count]
        before = os.times()
        result = run(*command)
        after = os.times()
        if after.children_user + after.children_system - \
                before.children_user - before.children_system > 1:
            return command, result
    raise AssertionError("no scan is slow enough")


class Progress(TestCase):
    def test_a_long_scan_counts_files_and_cleans_up(self):
        command, piped = long_scan()
        output = on_terminal(*command)
        self.assertRegex(output, rf"onset: \d+\.\d s, \d+ of {len(command) - 2}, reading libstdc\+\+\.a\(")
        self.assertEqual(screen(output), screen(piped.stdout.replace("\n", "\r\n")))

    def test_nothing_goes_to_a_pipe(self):
        self.assertEqual(long_scan()[1].stderr, "")
        result = run(ONSET, "trace", "--runs", "3", "--", "sleep", "0.3")
        self.assertEqual(result.returncode, 0)
        self.assertNotRegex(result.stderr, "runs done|\r")

    def test_nothing_goes_to_a_terminal_that_is_dumb_or_taken(self):
        scan = shlex.join(long_scan()[0])
        for name, script in (("dumb", f"TERM=dumb {scan}"), ("raw", f"stty -icanon; {scan}"),
                             ("background", f"set -m; {scan} & wait $!")):
            with self.subTest(name):
                output = on_terminal("sh", "-c", f"{script}; echo status $?")
                self.assertIn("status 0", output)
                self.assertNotIn("reading", output)

    def test_runs_are_counted_on_lines_of_their_own(self):
        output = on_terminal(ONSET, "trace", "--runs", "2", "--",
                             "sh", "-c", "printf unfinished; sleep 0.6; printf ' line'")
        rows = screen(output)
        self.assertEqual(rows[0], "unfinished line")
        self.assertRegex(rows[1], r"^onset: 1 of 2 runs done, about \d+ s left$")
        self.assertRegex(rows[2], "^unfinished line")

    def test_the_program_has_the_terminal_to_itself(self):
        for command in ("trace", "check"):
            with self.subTest(command):
                output = on_terminal(ONSET, command, "--", "sh", "-c",
                                     "printf one; sleep 0.7; cmake -E true; printf two")
                self.assertRegex(output, "^onetwo")

    def test_reading_modules_while_the_program_waits(self):
        source = new_folder() / "many.cpp"
        source.write_text("int next() { return 1; }\n" +
                          "".join(f"static int v{n} = next();\n" for n in range(4000)))
        library = build("g++", "-O0", "-g", "-shared", "-fPIC", source)
        modules = []
        for batch in range(6):
            for number in range(16 << batch):
                modules.append(library.with_name(f"module-{batch}-{number}"))
                shutil.copy(library, modules[-1])
            output = on_terminal(ONSET, "check", "--", "env", f"LD_PRELOAD={':'.join(map(str, modules))}",
                                 "echo", "ran")
            if " s, reading module-" in output:
                break
        self.assertRegex(output, r"(?s)onset: \d+\.\d s, reading module-[\d-]+\r.*ran\r\n")
        self.assertEqual(screen(output)[0], "ran")

    def test_reading_modules_for_a_report(self):
        program = build("g++", "-g", "-static-libstdc++", "-Wl,-E,-u,_ZSt4cout", *ORDER_BUG[::-1])
        script = "for each in ./module-*; do $each; done >/dev/null; printf unfinished"
        # Each name is another module to read. Add some until that is long work.
        for batch in range(6):
            for number in range(32 << batch):
                os.link(program, program.with_name(f"module-{batch}-{number}"))
            output = on_terminal(ONSET, "trace", "--json", "/dev/null", "--", "sh", "-c", script,
                                 cwd=program.parent)
            if " s, reading module-" in output:
                break
        self.assertRegex(output, r"onset: \d+\.\d s, reading module-[\d-]+\r")
        self.assertEqual(screen(output)[0], "unfinished")
        self.assertNotIn(" s, reading ", "".join(screen(output)))
