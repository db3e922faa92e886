"""Runs the test suites of Debian source packages plainly and under Onset, and compares the results.

A test's result is how its command ended, and what it printed of each case. Every test runs plainly,
under trace, under check, and under check with every thread translated from start to end. Findings
and unexamined code are listed, but only a result that differs is a failure.

Besides the packages that Onset's own tests need, it needs dpkg-dev, catch2 and libfmt-dev.
"""
import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import sources
from suites import SUITES, Suite, Test, ordinary_user

# For each mode, the verb of onset and what it adds to the environment.
MODES = {"plain": (None, {}),
         "trace": ("trace", {}),
         "check": ("check", {}),
         "translated": ("check", {"ONSET_TRANSLATE_MAIN": "1"})}
TIME_LIMIT = 300
PLAIN_RETRIES = 3
NOT_EXAMINED = 125

# The lines in which googletest, TAP, Catch and unittest give results, without their times.
CASE = re.compile(r"^(?:\[ +(?:OK|FAILED|SKIPPED) +\] [\w/]+\.[\w/]+|(?:not )?ok \d+ - \w+"
                  r"|All tests passed .*|test cases: .*|Ran \d+ tests?|FAILED \(.*\))",
                  re.MULTILINE)


@dataclass
class Result:
    ending: str
    cases: Counter
    seconds: float = field(compare=False)
    remarks: list[str] = field(compare=False)


def ending(status: int | None, signal_number: int | None) -> str:
    return f"signal {signal_number}" if signal_number else f"status {status}"


def read_report(verb: str, report: Path, status: int) -> tuple[str, list[str]]:
    """How the program ended, which a finding hides from onset's status, and what else to say."""
    try:
        content = json.loads(report.read_text())
    except (OSError, ValueError):
        return f"no report, and onset's status is {status}", []
    if verb == "trace":
        return ending(content["exit_status"], content["signal"]), content["notes"]
    remarks = [f"{finding['kind']}: {finding['variable']}" for finding in content["findings"]]
    if status == NOT_EXAMINED != content["status"]:
        remarks.append(f"exits {NOT_EXAMINED}")
    return ending(content["status"], content["signal"]), remarks + content["unexamined"]


def run(onset: Path, test: Test, mode: str, user: dict, log: Path) -> Result:
    verb, variables = MODES[mode]
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        if user:
            shutil.chown(scratch, user["user"])
        report = Path(scratch) / "report.json"
        prefix = [onset, verb, "--json", report, "--"] if verb else []
        environment = {**os.environ, **test.environment, **variables,
                       "TMPDIR": scratch, "TEST_TMPDIR": scratch + "/"}
        start = time.monotonic()
        child = subprocess.Popen([*prefix, *test.command], cwd=test.folder, env=environment,
                                 stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                 start_new_session=True, **user)
        try:
            status = child.wait(TIME_LIMIT)
            end, remarks = (read_report(verb, report, status) if verb
                            else (ending(status, max(-status, 0)), []))
        except subprocess.TimeoutExpired:
            end, remarks = "out of time", []
        finally:
            if child.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.wait()
    cases = Counter(CASE.findall(log.read_text(errors="replace")))
    return Result(end, cases, time.monotonic() - start, remarks)


def describe(plain: Result, other: Result) -> str:
    lines = [f"{other.ending}, and plainly {plain.ending}"]
    lines += [f"      lacks {case}" for case in list(plain.cases - other.cases)[:3]]
    lines += [f"      has   {case}" for case in list(other.cases - plain.cases)[:3]]
    return "\n".join(lines)


def compare(onset: Path, suite: Suite, folder: Path, pattern: str, modes: list[str]) -> bool:
    """Prints the suite's differences and totals, and says whether it had no difference."""
    user = ordinary_user() if suite.unprivileged else {}
    logs = folder / "logs"
    logs.mkdir(exist_ok=True)
    tests = [test for test in suite.tests(folder) if re.search(pattern, test.name)]
    totals = {mode: Counter() for mode in ["plain", *modes]}
    remarks: dict[str, set[str]] = {}
    for test in tests:
        if user:
            shutil.chown(test.folder, user["user"])

        def attempt(mode: str, test: Test = test) -> Result:
            return run(onset, test, mode, user, logs / f"{test.name}.{mode}")

        plain = attempt("plain")
        for mode, total in totals.items():
            result = plain if mode == "plain" else attempt(mode)
            if result == plain:
                verdict = "same"
            elif any(attempt("plain") == result for _ in range(PLAIN_RETRIES)):
                verdict = "flaky"
                print(f"  {test.name} varies in plain runs too")
            else:
                verdict = "differ"
                print(f"  {test.name} differs under {mode}: {describe(plain, result)}")
            total.update({verdict: 1, "zero": result.ending == "status 0",
                          "cases": result.cases.total(), "seconds": result.seconds})
            for remark in result.remarks:
                remarks.setdefault(f"{mode}: {remark}", set()).add(test.name)
    for remark, names in sorted(remarks.items()):
        print(f"  {remark} ({len(names)} tests, such as {min(names)})")
    print(f"  {'':12}{'tests':>7}{'exit 0':>8}{'cases':>7}{'flaky':>7}{'differ':>8}{'seconds':>9}")
    for mode, total in totals.items():
        print(f"  {mode:12}{len(tests):7}{total['zero']:8}{total['cases']:7}{total['flaky']:7}"
              f"{total['differ']:8}{total['seconds']:9.1f}")
    return bool(tests) and not any(total["differ"] for total in totals.values())


def default_cache() -> Path:
    # Root's home is closed to the ordinary user that some suites run as.
    if os.geteuid() == 0:
        return Path("/var/cache/onset/suites")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "onset" / "suites"


def main() -> int:
    watched = [mode for mode in MODES if mode != "plain"]
    parser = argparse.ArgumentParser(prog="bench/suites/run BUILD_DIR", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--tests", default="", metavar="REGEX", help="run only those that match")
    parser.add_argument("--mode", action="append", choices=watched, help="compare only this mode")
    parser.add_argument("--cache", type=Path, default=default_cache(),
                        help="where sources, builds and logs are kept (%(default)s)")
    onset, options = Path(sys.argv[1]), parser.parse_intermixed_args(sys.argv[2:])
    names, cache = options.names or list(SUITES), options.cache.resolve()
    if unknown := set(names) - set(SUITES):
        parser.error(f"no suite is called {min(unknown)}")
    if not onset.exists():
        parser.error(f"{onset} is not built")
    sys.stdout.reconfigure(line_buffering=True)
    sources.fetch(names, cache)
    failed = []
    for name in names:
        print(f"{name}, with logs in {cache / name / 'logs'}")
        SUITES[name].build(cache / name)
        if not compare(onset, SUITES[name], cache / name, options.tests, options.mode or watched):
            failed.append(name)
    print(f"different results, or no tests: {', '.join(failed)}" if failed else "the same results")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
