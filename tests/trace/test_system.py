"""Installed programs run the initializers that `scan --deps` lists, in that order."""

import os
import shutil
import sys
import unittest

from support import scan_all
from tracing import Case


class Installed(Case):
    def check(self, name, *arguments):
        self.need(name)
        path = os.path.realpath(shutil.which(name))
        plain, trace = self.run_plain(path, *arguments), self.trace(path, *arguments)
        self.assertEqual((trace.status, trace.stdout), (0, plain.stdout))

        program, *libraries = scan_all("--deps", path)
        listed = [(routine["table"] != ".preinit_array", os.path.realpath(file["path"]), routine["name"],
                   routine["variables"])
                  for file in (*libraries, program) for routine in file["initializers"] if routine["runs"]]
        listed.sort(key=lambda row: row[0])
        traced = [(os.path.realpath(event["module"]), event["name"], event["variables"])
                  for event in trace.events if event["kind"] == "initializer"
                  and event["phase"] == "initializers" and event["depth"] == event["process"] == 0]
        self.assertGreater(len(traced), 3)
        self.assertTrue(traced == [row[1:] for row in listed],
                        next((pair for pair in zip(traced, listed) if pair[0] != pair[1][1:]), "the counts"))
        return trace

    def test_clang(self):
        self.check("clang-19" if shutil.which("clang-19") else "clang", "--version")

    def test_cmake(self):
        self.check("cmake", "--version")

    def test_gdb(self):
        self.check("gdb", "--version")

    def test_node(self):
        self.check("node", "-p", "6 * 7")

    def test_python(self):
        trace = self.check(sys.executable, "-c", "import ssl")
        self.assertTrue([event for event in trace.events if "libssl" in event["module"]])


unittest.main()
