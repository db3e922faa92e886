"""The labelled cases, and generated programs. ONSET_FULL_MATRIX=1 builds each in every way."""
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from generate import generate, many_globals
from support import case, cases, check, new_folder, run

TOOLCHAINS = ["g++ -O2 -g", "clang++ -O0 -g", "g++ -O0 -g", "clang++ -O2 -g",
              "g++ -O2 -g -fuse-ld=mold", "clang++ -O2 -g -fuse-ld=lld"]
FULL = bool(os.environ.get("ONSET_FULL_MATRIX"))


def judge(name, compiler):
    """Returns what is wrong, or None."""
    label = cases.labels(name)
    program = case(name, compiler)
    checked = check(program, cwd=program.parent, options=["--allow-partial"] * compiler.endswith(" -s"))
    if label["EXPECT"] != "clean":
        named = (label["EXPECT"], label["VARIABLE"]) in checked.found
        return None if named and checked.returncode == 1 else checked.stderr
    plain = run(program, cwd=program.parent)
    same = (checked.returncode, checked.stdout) == (plain.returncode, plain.stdout)
    return None if same and not checked.found else checked.stdout + checked.stderr


class Cases(unittest.TestCase):
    def assert_all_right(self, jobs):
        with ThreadPoolExecutor(2) as pool:
            for job, wrong in zip(jobs, pool.map(lambda job: judge(*job), jobs)):
                with self.subTest(job=job):
                    self.assertIsNone(wrong, wrong)

    def test_faults_are_named_and_clean_programs_are_left_alone(self):
        self.assert_all_right([
            (name, compiler) for index, name in enumerate(cases.names())
            for compiler in (TOOLCHAINS if FULL else [TOOLCHAINS[index % len(TOOLCHAINS)]])])

    def test_less_evidence_raises_no_false_alarm(self):
        weaker = ["g++ -O2", "clang++ -O2", "g++ -O2 -g -flto", "g++ -O2 -s",
                  "clang++ -O2 -g -stdlib=libc++", "g++ -O2 -g -static-libstdc++"]
        self.assert_all_right([
            (name, compiler) for index, name in enumerate(cases.names("clean"))
            for compiler in (weaker if FULL else [weaker[index % len(weaker)]])])

    def test_instrumentation_leaves_an_empty_destructor_empty(self):
        self.assert_all_right([
            (name, compiler) for name in ("never-destroyed-union", "array-destroyed-first")
            for compiler in ("g++ -O0 --coverage", "g++ -O2 --coverage", "g++ -O2 -pg", "clang++ -O1 -fprofile-instr-generate",
                             "g++ -O0 -fstack-protector-all", "g++ -O2 -finstrument-functions -fstack-protector-all")])

    def test_cases_that_are_hard_in_one_build(self):
        self.assert_all_right([("inline-registry-in-three-modules", "g++ -O2"),
                               ("worker-swaps-plugin", "clang++ -O2"),
                               ("empty-destructor-with-base", "g++ -O0"),
                               ("inline-variables-out-of-line", "g++ -O2")])

    def test_a_patched_table_needs_no_debug_information(self):
        self.assert_all_right([("table-patched-at-start", f"{cxx} -O2") for cxx in ("g++", "clang++")])


class Generated(unittest.TestCase):
    def test_findings_equal_the_truth(self):
        # The last two destroy an array that Clang splits, and one that the executable copies.
        seeds = range(200) if FULL else [*range(16), 111, 128]

        def attempt(seed):
            program, truth = generate(seed, new_folder(), TOOLCHAINS[seed % 4])
            return check(program).found, truth

        with ThreadPoolExecutor(2) as pool:
            for seed, (found, truth) in zip(seeds, pool.map(attempt, seeds)):
                with self.subTest(seed=seed):
                    self.assertEqual(found, truth)

    def test_every_one_of_many_globals_is_watched(self):
        result = check(many_globals(2000, new_folder(), "g++ -O0"))
        self.assertEqual((result.returncode, result.found), (0, set()))
        self.assertGreaterEqual(result.report["modules"][0]["variables"], 2000)
        self.assertEqual(result.report["unexamined"], [])
