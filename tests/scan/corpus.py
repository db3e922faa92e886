"""Makes the fuzzers' first inputs: corpus.py FOLDER fills FOLDER/reader and FOLDER/baseline."""

import shutil
import sys
import tempfile
from pathlib import Path

from support import run

SOURCE = """\
int f();
struct D { D(); ~D(); long n[3]; };
struct R { R(int &n) { n = f(); } };
namespace app { int d = f(), set; D object, array[2]; static R setter(set); }
inline int shared = f();
const D &reference = D();
D early __attribute__((init_priority(200)));
thread_local D per_thread;
int onset_lazy_x, onset_life_x;
int g() { static D local; static thread_local int t = f(); return local.n[0] + t + shared; }
__attribute__((destructor)) static void last() { static int count; count += f(); }
"""
SMALL_LIBRARY = "-fPIC -shared -Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro"
BUILDS = [
    "g++ -O0 -c", "g++ -O2 -g -c -fPIC", "clang++ -O2 -g -c", "clang++ -O0 -gdwarf-4 -gz -c",
    f"g++ -O2 -g {SMALL_LIBRARY}", f"g++ -O1 -s {SMALL_LIBRARY}",
    f"g++ -O2 -g -flto {SMALL_LIBRARY}", f"clang++ -O0 -g {SMALL_LIBRARY}",
    "clang++ -O2 -g -c --target=armv7-linux-gnueabihf",
    "clang++ -O2 -g -c --target=powerpc64-linux-gnu",
]
BASELINES = [
    "# a comment\nonset-baseline 1\n# why\ninitializer a.cpp (globals)  # soon gone\n"
    "variable - f()::{lambda()#1}::x\ndestructor a\\x20b.cpp X<Y<int> >::m\n# the end\n",
    "\ufeff  variable\t-\tx\r\n\r\nuse-before-init - y\r\nfirst-use - g()::local",
]


def make(folder):
    """Returns the files for the reader, and those for the baseline parser."""
    reader, baseline = Path(folder, "reader"), Path(folder, "baseline")
    reader.mkdir(parents=True, exist_ok=True)
    baseline.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "seed.cpp").write_text(SOURCE)
        for index, build in enumerate(BUILDS):
            if shutil.which(build.split()[0]):
                run(*build.split(), "-std=c++17", "seed.cpp", "-o", reader.resolve() / f"seed{index}",
                    cwd=scratch)
        shutil.copy(reader / "seed0", Path(scratch, "a-member-with-a-long-name.o"))
        run("ar", "rc", reader.resolve() / "archive", "a-member-with-a-long-name.o", cwd=scratch)
    for index, text in enumerate(BASELINES):
        (baseline / f"seed{index}").write_bytes(text.encode())
    return sorted(reader.iterdir()), sorted(baseline.iterdir())


if __name__ == "__main__":
    make(sys.argv[1])
