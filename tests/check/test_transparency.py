"""A correct program cannot tell that it runs under `check` or `trace`.

Each scenario of fixtures/transparency runs plainly and under both commands, and must give the same
output. It then runs once more with a fault planted just after it, in the same routine. `check` must
find that fault, which shows that the scenario was watched to its end.
"""
import ctypes
import functools
import os
import unittest

from support import FIXTURES, ONSET, build, check, new_folder, run

SOURCES = FIXTURES / "transparency"
COMPILER = "g++ -std=c++17 -O1 -g -fno-builtin -fno-toplevel-reorder"
PLANTED = {"start-up": ("use-before-init", "late"),
           "dlopen": ("use-before-init", "late"),
           "dlclose": ("use-after-destroy", "late"),
           "thread exit": ("use-after-destroy", "use_thread_locals()::victim"),
           "exit": ("use-after-destroy", "late")}
MOMENTS = tuple(PLANTED)
TEARDOWN = ("dlclose", "exit")
REPEATS = int(os.environ.get("ONSET_TEST_REPEATS", 1))
PR_SET_MDWE, PR_GET_MDWE = 65, 66


@functools.cache
def programs():
    plugin = build(f"{COMPILER} -shared -fPIC -DIS_PLUGIN=true -Wl,-Bsymbolic",
                   SOURCES / "early.cpp", SOURCES / "late.cpp")
    names = "early late main code signals processes threads heap".split()
    # Lazy binding would use the stack at its first call of each function.
    return plugin, build(f"{COMPILER} -rdynamic -Wl,-z,now",
                         *[SOURCES / f"{name}.cpp" for name in names])


def prctl(request, value=0):
    return ctypes.CDLL(None).prctl(request, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def trace(*command, **options):
    return run(ONSET, "trace", "--json", new_folder() / "trace.json", "--", *command, **options)


class Transparency(unittest.TestCase):
    def assert_same(self, result, plain):
        self.assertEqual((result.returncode, result.stdout), (plain.returncode, plain.stdout),
                         result.stderr)

    def assert_clean(self, result, plain):
        self.assert_same(result, plain)
        self.assertEqual((result.found, result.report["unexamined"]), (set(), []), result.stderr)

    def each(self, scenario, moments, verify, before="", preexec_fn=None, **variables):
        """Calls `verify` with a plain run, and a function that runs the program under a command."""
        plugin, program = programs()
        for moment in moments * REPEATS:
            environment = dict(os.environ, SCENARIO=scenario, MOMENT=moment, BEFORE=before,
                               PLUGIN=str(plugin), **variables)

            def under(command, options=None, **more):
                return command(program, env=environment | more, preexec_fn=preexec_fn,
                               **({"options": options} if options else {}))

            with self.subTest(scenario=scenario, moment=moment, before=before, **variables):
                plain = under(run)
                self.assertEqual(plain.returncode, 0, plain.stdout + plain.stderr)
                for name in filter(None, (scenario, before)):
                    self.assertIn(f"{name} is done\n", plain.stdout)
                verify(plain, under, moment)
                self.assert_same(under(trace), plain)

    def is_watched(self, plain, under, moment):
        self.assert_clean(under(check), plain)
        planted = under(check, PLANT="1")
        self.assertEqual(planted.found, {PLANTED[moment]}, planted.stderr)

    def is_watched_or_says_not(self, plain, under, moment):
        accepted = under(check, options=["--allow-partial"])
        self.assert_same(accepted, plain)
        self.assertEqual(accepted.found, set())
        if accepted.report["unexamined"]:
            self.assertEqual(under(check).returncode, 125)
        else:
            self.is_watched(plain, under, moment)

    def assert_unnoticed(self, *scenarios, moments=MOMENTS, **options):
        for scenario in scenarios:
            self.each(scenario, moments, self.is_watched, **options)


class Code(Transparency):
    def test_jits(self):
        self.assert_unnoticed("jit_in_writable_code", "jit_that_flips_permissions",
                              "jit_with_two_mappings", "jit_that_maps_afresh")

    def test_code_that_is_patched(self):
        self.assert_unnoticed("code_that_patches_its_next_instruction", "function_that_is_patched")

    def test_plugin_that_comes_and_goes_within_a_routine(self):
        self.assert_unnoticed("dlopen_and_dlclose", moments=("start-up", "thread exit", "exit"))

    def test_fibers(self):
        self.assert_unnoticed("fibers")

    def test_own_use_of_gs(self):
        for scenario in ("gs_set_by_the_kernel", "gs_set_by_an_instruction"):
            self.each(scenario, MOMENTS, self.is_watched_or_says_not)
            self.each("gs_is_kept", MOMENTS[1:], self.is_watched_or_says_not, before=scenario)

    def test_restartable_sequence(self):
        self.each("restartable_sequence", MOMENTS, self.is_watched_or_says_not)


class Signals(Transparency):
    def test_contexts(self):
        self.assert_unnoticed("contexts_of_faults", "jump_out_of_a_stack_overflow", "profiling_timer")

    def test_interrupted_calls(self):
        self.assert_unnoticed("interrupted_calls")

    def test_cancellation(self):
        self.assert_unnoticed("deferred_cancellation", "asynchronous_cancellation")
        self.assert_unnoticed("cancel_threads", moments=TEARDOWN, before="waiters_to_cancel")


class Stacks(Transparency):
    def test_smallest_stacks(self):
        # Each takes the loader's lock, so no routine of a plugin can wait for it.
        for scenario in ("dlopen_on_the_smallest_stack", "thread_locals_on_the_smallest_stack"):
            self.assert_unnoticed(scenario, moments=("start-up", "thread exit", "exit"))
            self.assert_unnoticed("nothing", moments=("exit",), before=scenario)

    def test_high_water_marks(self):
        self.assert_unnoticed("high_water_marks")
        self.assert_unnoticed("nothing", moments=("exit",), before="high_water_marks")


class Processes(Transparency):
    def test_children(self):
        self.assert_unnoticed("forks", "vforks", "spawns", "clones")

    def test_death_tests(self):
        program = build("g++ -O1 -g", SOURCES / "death_tests.cpp", "-lgtest_main", "-lgtest")
        for tests, status in (("Death.*", 0), ("MustFail.*", 1)):
            with self.subTest(tests=tests):
                command = (program, "--gtest_death_test_style=threadsafe", "--gtest_print_time=0",
                           f"--gtest_filter={tests}")
                plain = run(*command)
                self.assertEqual(plain.returncode, status)
                self.assertIn("failed to die" if status else "[  PASSED  ] 3 tests", plain.stdout)
                self.assert_same(trace(*command), plain)
                self.assert_clean(check(*command), plain)
                translated = dict(os.environ, ONSET_TRANSLATE_MAIN="1")
                self.assert_clean(check(*command, env=translated), plain)


class Sandboxes(Transparency):
    def test_short_lists_that_kill(self):
        for scenario in ("filter_by_prctl", "filter_by_syscall"):
            self.assert_unnoticed(scenario, moments=("start-up", "exit"))
            self.assert_unnoticed("nothing", moments=("exit",), before=scenario)

    def test_strict_mode(self):
        # The scenario has to end the process, so no fault can be planted after it.
        self.each("strict_mode", ("start-up", "dlopen", "dlclose", "exit"),
                  lambda plain, under, _: self.assert_clean(under(check), plain))

    def test_filter_inherited_across_exec(self):
        self.assert_unnoticed("nothing", moments=("exit",), before="exec_under_a_longer_list")
        # This one leaves the agent too few calls to start with.
        self.each("nothing", ("exit",), self.is_watched_or_says_not,
                  before="exec_under_the_shortest_list")

    @unittest.skipIf(prctl(PR_GET_MDWE) < 0, "this kernel has no PR_SET_MDWE")
    def test_writable_code_is_refused(self):
        self.assert_unnoticed("refuse_writable_code")
        self.assert_unnoticed("forks", moments=MOMENTS[1:], before="refuse_writable_code")

    @unittest.skipIf(prctl(PR_GET_MDWE) < 0, "this kernel has no PR_SET_MDWE")
    def test_writable_code_is_refused_to_onset_too(self):
        def refuse():
            assert prctl(PR_SET_MDWE, 1) == 0

        self.assert_unnoticed("forks", "jit_with_two_mappings", preexec_fn=refuse)


class OtherThreads(Transparency):
    THREADS = ("sleepers", "short_timeouts", "streams", "spinners",
               "threads_with_all_signals_blocked")

    def is_watched_but_for_the_dlopen(self, plain, under, moment):
        """A dlopen does not wait for the threads that are running, and the report says so."""
        checked = under(check)
        self.assert_same(checked, plain)
        self.assertEqual(checked.found, set())
        for line in checked.report["unexamined"]:
            self.assertIn("other threads were running during a dlopen", line)
        self.assertEqual(under(check, PLANT="1").found, {PLANTED[moment]})

    def test_their_calls_are_not_cut_short(self):
        for threads in self.THREADS:
            self.assert_unnoticed("finish_threads", moments=("exit",), before=threads)
            self.each("finish_threads", ("dlopen", "dlclose"), self.is_watched_but_for_the_dlopen,
                      before=threads)

    def test_they_may_outlive_the_exit(self):
        for threads in self.THREADS:
            self.assert_unnoticed("nothing", moments=("exit",), before=threads)


class Heap(Transparency):
    ALLOCATORS = 12  # as many as heap.cpp lists
    WITHOUT_AVX512 = "-AVX512F,-AVX512VL,-AVX512BW"
    STRING_FUNCTIONS = {"default": "", "AVX2": WITHOUT_AVX512,
                        "SSE4": f"{WITHOUT_AVX512},-AVX2,-AVX,-AVX_Fast_Unaligned_Load",
                        "SSE2": f"{WITHOUT_AVX512},-AVX2,-AVX,-AVX_Fast_Unaligned_Load,"
                                "-SSE4_2,-SSE4_1,-SSSE3"}

    def test_freed_blocks_are_watched(self):
        self.each("read_a_freed_block", TEARDOWN, lambda _, under, moment: self.assertEqual(
            under(check).found, {(PLANTED[moment][0], "owner")}))

    def test_every_way_to_allocate_again(self):
        for index in range(self.ALLOCATORS):
            self.assert_unnoticed("allocate_again", moments=("exit",), ALLOCATOR=str(index))
        self.assert_unnoticed("allocate_again", "grow_into_freed_blocks", "map_over_a_freed_block",
                              "inspect_the_heap", moments=TEARDOWN)

    def test_other_threads_allocate_again(self):
        self.assert_unnoticed("allocate_again_in_threads", moments=TEARDOWN,
                              GLIBC_TUNABLES="glibc.malloc.arena_max=1")

    def test_string_functions(self):
        for features in self.STRING_FUNCTIONS.values():
            tunables = f"glibc.cpu.hwcaps={features}"
            self.assert_unnoticed("strings_between_variables", moments=("start-up", "exit"),
                                  GLIBC_TUNABLES=tunables)
            self.assert_unnoticed("strings_between_freed_blocks", moments=("exit",),
                                  GLIBC_TUNABLES=tunables)
