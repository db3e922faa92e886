"""measure.py ONSET FOLDER: the median time of interleaved runs, plain and checked."""
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent.parent / "tests"
sys.path += [str(TESTS / "cases"), str(TESTS / "check")]
import cases
from generate import many_globals

RUNS = 9
COMPILER = "g++ -O2 -g"


def subjects(folder: Path) -> Iterator[tuple[str, list[str]]]:
    def place(name: str) -> Path:
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
        return folder / name

    for title, name in [("a small program, clean", "same-file-in-order"),
                        ("a small program, with a finding", "lucky-registry-first"),
                        ("an initializer that fills 100 MB", "large-table-filled-at-start")]:
        yield title, [str(cases.build(name, place(name), COMPILER))]
    for count in (2000, 20000):
        yield f"{count:,} globals", [str(many_globals(count, place(str(count)), "g++ -O0 -g"))]
    for command in ("clang-19 --version", "cmake --version", "gdb --version", "node -e 0"):
        if shutil.which(command.split()[0]):
            yield command, command.split()
        else:
            print(f"skipped {command}: not installed")


def measure(command: list[str]) -> tuple[float, int]:
    """Milliseconds, and the largest resident size in kilobytes."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    elapsed = (time.perf_counter() - start) * 1000
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} failed with {child.returncode}")
    return elapsed, usage.ru_maxrss


def main(onset: str, folder: Path) -> None:
    print(f"{'onset check':36}{'plain':>10}{'checked':>12}{'ratio':>9}{'memory':>10}")
    for title, command in subjects(folder):
        pairs = [(measure(command), measure([onset, "check", "--", *command])) for _ in range(RUNS)]
        plain = statistics.median(pair[0][0] for pair in pairs)
        checked = statistics.median(pair[1][0] for pair in pairs)
        memory = max(pair[1][1] for pair in pairs) / 1024
        print(f"{title:36}{plain:7.1f} ms{checked:9.1f} ms{checked / plain:8.1f}x{memory:7.0f} MB",
              flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
