"""Long work shows progress on a terminal, and leaves the screen as it would be without."""
import functools
import re
import shlex

from support import ONSET, Terminal, write_files
from toolchain import HERE, TestCase, build, check, run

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
def slow_onset():
    """The words that run a command which is slow to read what slow_program() builds."""
    library = build("gcc", "-shared", "-fPIC", HERE.parent / "ship/fixtures/slow_disk.c")
    return ["env", f"LD_PRELOAD={library}", str(ONSET)]


@functools.cache
def slow_program():
    """It prints its first argument, and then a second later its second, if it has one."""
    source = write_files({"main.cpp": """
        #include <stdio.h>
        #include <unistd.h>
        int page = getpagesize();
        int main(int count, char **words) {
            dprintf(1, "%s", words[1]);
            if (count > 2) sleep(1), dprintf(1, "%s", words[2]);
        }"""}) / "main.cpp"
    program = build("g++", "-g", source, output="large")
    check("objcopy", "--only-keep-debug", program, f"{program}.slow")
    check("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.slow", program)
    return str(program)


class Progress(TestCase):
    def read_until_shown(self, line_end, *arguments):
        """The command cannot finish reading before the terminal has shown that it is at work."""
        hold = write_files({"hold": ""}) / "hold"
        with Terminal(*slow_onset(), *arguments, env={"HOLD_WHILE_EXISTS": str(hold)}) as terminal:
            terminal.read(until=line_end)
            hold.unlink()
            terminal.read()
            return terminal.output

    def test_a_long_scan_counts_files_and_cleans_up(self):
        files = [ONSET, slow_program(), ONSET]
        output = self.read_until_shown("reading large", "scan", *files)
        self.assertRegex(output, r"onset: \d+\.\d s, 2 of 3, reading large\r")
        self.assertEqual(screen(output), screen(check(ONSET, "scan", *files).replace("\n", "\r\n")))

    def test_nothing_goes_to_a_pipe(self):
        result = run(*slow_onset(), "scan", slow_program())
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        result = run(ONSET, "trace", "--runs", "3", "--", "sleep", "0.3")
        self.assertEqual(result.returncode, 0)
        self.assertNotRegex(result.stderr, "runs done|\r")

    def test_nothing_goes_to_a_terminal_that_is_dumb_or_taken(self):
        scan = shlex.join([*slow_onset(), "scan", slow_program()])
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
                output = on_terminal(*slow_onset(), command, "--", slow_program(), "one", "two")
                self.assertIn("onetwo", output)
                self.assertRegex(screen(output)[0], "^onetwo")

    def test_reading_modules_while_the_program_waits(self):
        output = self.read_until_shown("reading large", "check", "--", slow_program(), "ran\n")
        self.assertRegex(output, r"(?s)onset: \d+\.\d s, reading large\r.*ran\r\n")
        self.assertEqual(screen(output)[0], "ran")

    def test_reading_modules_for_a_report(self):
        output = self.read_until_shown("reading large", "trace", "--json", "/dev/null", "--",
                                       slow_program(), "unfinished")
        self.assertRegex(output, r"onset: \d+\.\d s, reading large\r")
        self.assertEqual(screen(output)[0], "unfinished")
        self.assertNotIn(" s, reading ", "".join(screen(output)))
