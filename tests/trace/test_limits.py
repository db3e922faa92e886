"""More events than are recorded."""

import resource
import unittest

from tracing import Case

LIMIT = 200_000


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


class Limits(Case):
    def test_ten_million_first_uses(self):
        program = self.program("""
            #include <cxxabi.h>
            Slow last(0, 5);
            int main() {
                static __cxxabiv1::__guard guard;
                for (int i = 0; i < 10000000; i++, guard = 0)
                    if (abi::__cxa_guard_acquire(&guard)) abi::__cxa_guard_release(&guard);
            }""", "-O1")
        done = self.onset("--top", "100", program)
        self.assertEqual(done.returncode, 0)
        self.assertIn(f"main: {LIMIT} first uses", done.stderr)
        self.assertIn(f"{10_000_000 - LIMIT} first uses were dropped", done.stderr)
        self.assertRegex(done.stderr, r"(?s)Destructors.* last ")
        self.assertNotIn("Still running", done.stderr)
        self.assertLess(peak_megabytes(), 200)

    def test_too_many_handlers_for_the_recording(self):
        program = self.program("""
            long ran;
            int main() {
                atexit([] { printf("%ld", ran); });
                for (int i = 0; i < 8000000; i++) atexit([] { ran++; });
            }""", "-O1")
        done = self.onset(program)
        self.assertEqual((done.returncode, done.stdout), (0, "8000000"))
        self.assertIn("records were dropped", done.stderr)
        self.assertLess(peak_megabytes(), 1200)


unittest.main()
