"""The suites: how each Debian source package builds its tests, and which commands run them."""
import json
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

JOBS = "2"

# Check watches only a program that has a dynamic initializer, so the suites in C are given one.
STATIC = """
static volatile int seed;
struct Witness { int value; Witness() : value(seed) {} } onset_witness;
"""


@dataclass
class Test:
    name: str
    command: list[str]
    folder: Path
    environment: dict[str, str] = field(default_factory=dict)


class Suite:
    """A suite that CMake builds and CTest lists."""

    unprivileged = False  # whether its tests refuse to run as root

    def __init__(self, package: str, *options: str, skip: str = "$^", flags: str = "-g"):
        self.package, self.options, self.skip, self.flags = package, options, skip, flags

    def steps(self, source: Path, build: Path) -> list[list]:
        return [["cmake", "-S", source, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
                 f"-DCMAKE_C_FLAGS={self.flags}", f"-DCMAKE_CXX_FLAGS={self.flags}", *self.options],
                ["ninja", "-j", JOBS]]

    def all_tests(self, source: Path, build: Path) -> Iterator[Test]:
        listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build)
        for test in json.loads(listing)["tests"]:
            properties = {entry["name"]: entry["value"] for entry in test["properties"]}
            if "command" in test and not properties.get("DISABLED"):
                yield Test(test["name"], test["command"], Path(properties["WORKING_DIRECTORY"]),
                           dict(pair.split("=", 1) for pair in properties.get("ENVIRONMENT", [])))

    def build(self, folder: Path) -> None:
        build, log = folder / "build", folder / "build.log"
        if (build / "built").exists():
            return
        build.mkdir(exist_ok=True)
        with log.open("w") as output:
            for step in self.steps(folder / "source", build):
                if subprocess.run(step, cwd=build, stdout=output, stderr=output).returncode:
                    raise SystemExit(f"{self.package} does not build: see {log}")
        (build / "built").touch()

    def tests(self, folder: Path) -> list[Test]:
        return [test for test in self.all_tests(folder / "source", folder / "build")
                if not re.search(self.skip, test.name)]


def witness(build: Path) -> list:
    (build / "witness.cpp").write_text(STATIC)
    return ["g++", "-g", "-fPIC", "-fno-exceptions", "-c", "witness.cpp"]


class Libsigsegv(Suite):
    def steps(self, source, build):
        return [witness(build),
                [source / "configure", "--disable-shared", f"CFLAGS={self.flags}"],
                ["make", "-j", JOBS, "-C", "src"],
                ["make", "-j", JOBS, "-C", "tests", f"LIBS={build}/witness.o"]]

    def all_tests(self, source, build):
        for program in sorted((build / "tests").glob("test-*")):
            if os.access(program, os.X_OK):
                yield Test(program.name, [str(program)], build / "tests")


class Libuv(Suite):
    unprivileged = True
    # The other families look up names, or send to addresses that are not this machine's.
    LOCAL = re.compile(r"(async|barrier|condvar|dlerror|eintr|embed|fork|fs_(event|poll|file)|idle"
                       r"|kill|loop|process_title|run|semaphore|signal|spawn(?!_tcp)|thread"
                       r"|threadpool_(queue|multiple|cancel_(work|fs|single|random))|timer|we_get)"
                       r"(_|$)")

    def steps(self, source, build):
        configure, ninja = super().steps(source, build)
        return [witness(build), [*configure, f"-DCMAKE_EXE_LINKER_FLAGS={build}/witness.o"],
                [*ninja, "uv_run_tests"]]

    def all_tests(self, source, build):
        runner = str(build / "uv_run_tests")
        listing = subprocess.check_output([runner, "--list"], text=True, **ordinary_user())
        for name in re.findall(r"^\w+", listing, re.MULTILINE):
            if self.LOCAL.match(name):
                yield Test(name, [runner, name], source)


def ordinary_user() -> dict:
    """Arguments for subprocess that give up root."""
    return {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


SUITES = {suite.package: suite for suite in [
    Suite("googletest", "-Dgtest_build_tests=ON", "-DBUILD_GMOCK=ON", "-Dgmock_build_tests=ON"),
    # What is skipped are steps that each need the one before, and cannot be repeated.
    Suite("google-glog", "-DWITH_GFLAGS=OFF", skip="^(cmake_package|cleanup)_", flags="-g -O1"),
    Libsigsegv("libsigsegv", flags="-g -O2"),
    Libuv("libuv1", flags="-g -O1"),
    Suite("log4cplus", "-DWITH_UNIT_TESTS=OFF", "-DLOG4CPLUS_BUILD_LOGGINGSERVER=OFF",
          skip="configandwatch"),  # it sleeps for minutes
    Suite("gflags", "-DBUILD_TESTING=ON", "-DBUILD_SHARED_LIBS=ON", "-DBUILD_NC_TESTS=OFF",
          "-DBUILD_CONFIG_TESTS=OFF", flags="-g -O2"),
    Suite("benchmark", "-DBENCHMARK_ENABLE_GTEST_TESTS=OFF", "-DBENCHMARK_ENABLE_WERROR=OFF",
          "-DBENCHMARK_ENABLE_ASSEMBLY_TESTS=OFF", "-DBUILD_SHARED_LIBS=ON",
          "-DGIT_VERSION=0.0.0"),
    Suite("spdlog", "-DSPDLOG_BUILD_TESTS=ON", "-DSPDLOG_BUILD_EXAMPLE=OFF",
          "-DSPDLOG_BUILD_SHARED=ON", "-DSPDLOG_FMT_EXTERNAL=ON",
          "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"),  # or it would write to the journal
]}
