"""Programs that do not return from main."""

import fcntl
import os
import pty
import re
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

from tracing import READY, Case, wait_until

HANGS = f"""
    Slow before(1, 0);
    int hang() {{ {READY}; for (;;) pause(); }}
    int inner() {{ static int value = hang(); return value; }}
    int stuck = inner();
    int main() {{}}"""


def let_command_look(command):
    """Returns once the command has had its turn to see which processes are left."""
    def times_asleep():
        status = Path(f"/proc/{command.pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.M)[1])

    # It looks when it wakes, unless it has done so within the last 20 ms.
    time.sleep(0.05)
    enough = times_asleep() + 10
    wait_until(lambda: command.send_signal(signal.SIGCHLD) or times_asleep() >= enough,
               "the command wakes")


class Endings(Case):
    def assert_stopped_in(self, trace, variable):
        self.assertEqual(trace.one("initializer", variable)["outcome"], "running")
        self.assertRegex(trace.text, f"Still running.*{variable}")

    def start_hanging(self, *wrapper, **options):
        child = self.start(*wrapper, self.program(HANGS), **options)
        self.assertEqual(child.stdout.readline(), "ready\n")
        return child

    def test_an_initializer_that_ends_the_program(self):
        for flags in ("", "-static"):
            for statement, status in (("*(volatile int *)0 = 1", -signal.SIGSEGV),
                                      ("throw 1", -signal.SIGABRT), ("_exit(7)", 7), ("exit(9)", 9),
                                      ("raise(SIGKILL)", -signal.SIGKILL)):
                with self.subTest(flags=flags, statement=statement):
                    trace = self.trace(self.program(
                        f"int end() {{ pause_ms(5); {statement}; }} int fatal = end(); int main() {{}}", flags))
                    self.assertEqual(trace.status, status)
                    self.assertEqual((trace.json["exit_status"], trace.json["signal"]),
                                     (status, None) if status > 0 else (None, -status))
                    self.assert_stopped_in(trace, "fatal")
                    self.assert_slept(trace.one("initializer", "fatal")["duration_ns"], 5)
                    self.assertEqual(trace.processes[0]["phases"]["main"]["duration_ns"], 0)

    def test_a_crash_in_a_destructor(self):
        trace = self.trace(self.program("struct Bad { ~Bad() { abort(); } } bad; int main() {}"))
        self.assertEqual(trace.one("destructor", "bad")["outcome"], "running")

    def test_underscore_exit_runs_no_destructor(self):
        trace = self.trace(self.program("Slow kept(0, 0); int main() { _exit(4); }"))
        self.assertEqual(trace.status, 4)
        self.assertEqual(trace.one("initializer", "kept")["outcome"], "done")
        self.assertNotIn("destructor", {event["kind"] for event in trace.events})

    def test_a_library_that_is_missing(self):
        self.library("int value;", "gone.so")
        program = self.program("extern int value; int main() { return value; }", "./gone.so")
        (self.folder / "gone.so").unlink()
        trace = self.trace(program)
        self.assertEqual(trace.status, 127)
        self.assertIn("gone.so", trace.text)
        self.assertIn("No initializer", trace.text)

    def test_control_c_on_a_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        child = self.start_hanging(stdin=terminal,
                                   preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.write(keyboard, b"\x03")
        trace = self.finish(child)
        self.assertEqual(trace.status, -signal.SIGINT)
        self.assert_stopped_in(trace, "stuck")
        self.assertEqual(trace.one("first-use", "inner()::value")["outcome"], "running")

    def test_more_control_c_does_not_lose_the_report(self):
        child = self.start_hanging(flags=("--runs", "5"))
        wait_until(lambda: os.killpg(child.pid, signal.SIGINT) or child.poll() is not None,
                   "the command ends")
        trace = self.finish(child)
        self.assertEqual((trace.status, trace.json["runs"]), (-signal.SIGINT, 1))
        self.assert_stopped_in(trace, "stuck")

    def test_a_signal_to_the_command_alone(self):
        child = self.start_hanging()
        child.terminate()
        trace = self.finish(child)
        self.assertEqual(trace.status, -signal.SIGTERM)
        self.assert_stopped_in(trace, "stuck")

    def test_a_hang_under_a_wrapper(self):
        child = self.start_hanging("sh", "-c", '"$0"; true')
        time.sleep(0.1)
        os.killpg(child.pid, signal.SIGTERM)
        trace = self.finish(child)
        self.assert_stopped_in(trace, "stuck")
        self.assert_slept(trace.one("initializer", "stuck")["duration_ns"], 100)

    def test_a_crash_under_a_wrapper_ends_when_it_crashed(self):
        program = self.program("int fatal = raise(SIGSEGV); int main() {}")
        child = self.start("sh", "-c", f"{program}; echo ready; read line; exec true",
                           stdin=subprocess.PIPE)
        self.assertEqual(child.stdout.readline(), "ready\n")
        let_command_look(child)
        trace = self.finish(child)
        self.assertEqual(trace.status, 0)
        self.assert_stopped_in(trace, "fatal")
        self.assertEqual(trace.processes[1]["ending"], "vanished")
        self.assertLess(trace.one("initializer", "fatal")["end_ns"],
                        trace.processes[2]["phases"]["exit"]["start_ns"])


unittest.main()
