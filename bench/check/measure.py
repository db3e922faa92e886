"""measure.py ONSET FOLDER [PYTHON]: the median time of interleaved runs, plain and checked.

PYTHON is an interpreter that has PyTorch.
"""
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


def llvm_config(*arguments: str) -> list[str]:
    return subprocess.check_output(["llvm-config", *arguments], text=True).split()


def llvm_archives() -> list[Path]:
    if not shutil.which("llvm-config"):
        return []
    folder = Path(llvm_config("--libdir")[0])
    # The line editor needs libedit's development files, which LLVM's package does not bring.
    return sorted(set(folder.glob("libLLVM*.a")) - {folder / "libLLVMLineEditor.a"})


def link_whole(archives: list[Path], folder: Path) -> Path:
    """A program that does nothing but run the initializers and destructors of all of LLVM."""
    source, program = folder / "main.cpp", folder / "program"
    source.write_text("int main() {}\n")
    # Some archives call plugins and tools that are not among them, though never at start-up.
    subprocess.run(["g++", source, "-o", program, "-fuse-ld=lld",
                    "-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive",
                    "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition,--as-needed",
                    "-lffi", *llvm_config("--link-static", "--system-libs")], check=True)
    return program


def subjects(folder: Path, python: str | None) -> Iterator[tuple[str, list[str]]]:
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
    if archives := llvm_archives():
        yield "LLVM's archives linked whole", [str(link_whole(archives, place("llvm-whole")))]
    else:
        print("skipped LLVM's archives linked whole: not installed")
    if python:
        command = [python, "-c", "import torch"]
        # A failed import exits with 1, which measure() would take for a finding.
        subprocess.run(command, check=True)
        yield "import torch", command
    else:
        print("skipped import torch: name a Python that has it, or set ONSET_TORCH_PYTHON")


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


def main(onset: str, folder: Path, python: str | None) -> None:
    print(f"{'onset check':36}{'plain':>10}{'checked':>12}{'ratio':>9}{'memory':>10}")
    for title, command in subjects(folder, python):
        pairs = [(measure(command), measure([onset, "check", "--", *command])) for _ in range(RUNS)]
        plain = statistics.median(pair[0][0] for pair in pairs)
        checked = statistics.median(pair[1][0] for pair in pairs)
        memory = max(pair[1][1] for pair in pairs) / 1024
        print(f"{title:36}{plain:7.1f} ms{checked:9.1f} ms{checked / plain:8.1f}x{memory:7.0f} MB",
              flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]),
         sys.argv[3] if len(sys.argv) > 3 else os.environ.get("ONSET_TORCH_PYTHON"))
