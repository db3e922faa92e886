"""Scans the system's own ELF files, and compares the number of initializers with readelf's.

A sample is taken, unless ONSET_FULL_MATRIX=1.
"""

import json
import os
import random
import re
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import onset

FULL = bool(os.environ.get("ONSET_FULL_MATRIX"))
ROOTS = ("/usr", "/opt") if FULL else ("/usr/bin", "/usr/lib/gcc", "/usr/lib/x86_64-linux-gnu")
REFUSALS = ("separate debug file", "LTO bytecode", "LLVM bitcode")
TABLE = re.compile(r"\] \.(?:preinit_array|init_array|ctors)(?:\.\d+)? +\w+ +\w+ \w+ (\w+)")


def is_elf(path):
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as stream:
        return stream.read(4) == b"\x7fELF"


def readelf(*arguments):
    return subprocess.run(["readelf", "-W", *arguments], capture_output=True, text=True,
                          errors="replace", check=False, env={**os.environ, "LC_ALL": "C"}).stdout


def count_by_readelf(path):
    text = readelf("-hSd", path)
    word = 8 if "ELF64" in text else 4
    count = sum(int(size, 16) for size in TABLE.findall(text)) // word + text.count("(INIT) ")
    if ".ctors" in text:  # its ends are marked with -1 and 0
        dump = "".join(line[13:48].replace(" ", "") for line in readelf("-x", ".ctors", path).splitlines()
                       if line.startswith("  0x"))
        words = re.findall("." * 2 * word, dump)
        if words[:1] == ["ff" * word]:
            count -= 1 + (len(words) > 1)
        elif words == ["00" * word] and ".rela.ctors" not in text:
            count -= 1
    return count


def check(path):
    """Returns "agrees", "refused", or what is wrong."""
    done = onset("--json", "-", path)
    if done.returncode == 2 and any(refusal in done.stderr for refusal in REFUSALS):
        return "refused"
    if done.returncode != 0:
        return f"{path}: exit status {done.returncode}: {done.stderr}"
    found, expected = len(json.loads(done.stdout)["files"][0]["initializers"]), count_by_readelf(path)
    return "agrees" if found == expected else f"{path}: {found} initializers, not {expected}"


class System(unittest.TestCase):
    def test_counts_agree_with_readelf(self):
        paths = sorted(os.path.join(folder, name) for root in ROOTS
                       for folder, _, names in os.walk(root) for name in names)
        random.Random(1).shuffle(paths)
        paths = [path for path in paths if is_elf(path)][:None if FULL else 300]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(check, paths))
        print(f"{len(paths)} files: {results.count('agrees')} agree, "
              f"{results.count('refused')} have no code", file=sys.stderr)
        self.assertEqual([result for result in results if result not in ("agrees", "refused")], [])
        self.assertGreater(results.count("agrees"), 100)


if __name__ == "__main__":
    unittest.main()
