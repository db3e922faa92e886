"""What the tests of other targets share. They build on tests/runtime."""
import shutil
import unittest
from pathlib import Path

from toolchain import SOURCE, runtime_configured_with

FIXTURES = Path(__file__).resolve().parent / "fixtures"


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return unittest.skipIf(missing, f"no {', '.join(missing)}: scripts/test --all installs it")


def runtime_for(toolchain, *options):
    return runtime_configured_with(f"--toolchain={SOURCE}/cmake/toolchains/{toolchain}.cmake",
                                   *options)
