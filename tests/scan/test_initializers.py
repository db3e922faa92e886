"""The order of initializers and finalizers is checked against the program's own run."""

import itertools
import unittest

from support import COMPILERS, LINKERS, Case, own, run, scan

SOURCE = """\
#include <stdio.h>
#define SAY(name) void name(void) { puts(#name); }
#define PLACE(name, where) \\
    __attribute__((section(where), used)) static void (*name##_entry)(void) = name;
SAY(preinit) PLACE(preinit, ".preinit_array")
__attribute__((used)) SAY(by_tag)
__attribute__((used)) SAY(last_by_tag)
__attribute__((constructor)) SAY(plain)
__attribute__((constructor(900))) static SAY(later)
__attribute__((constructor(200))) SAY(sooner)
__attribute__((destructor(200))) SAY(undo_sooner)
__attribute__((destructor)) static SAY(undo_plain)
int main(void) { puts("main"); }
"""
TAGS = "-Wl,-init,by_tag,-fini,last_by_tag"


def names(routines):
    return [routine["name"] for routine in own(routines) if routine["runs"]]


class Initializers(Case):
    def check_against_run(self, program):
        file = scan(program)
        self.assertEqual(names(file["initializers"]) + ["main"] + names(file["finalizers"]),
                         run(program).split())

    def test_running_order(self):
        forms = ("-pie -fPIE", "-no-pie -fno-pie", "-pie -fPIE -flto")
        for linker, form in itertools.product(LINKERS, forms):
            with self.subTest(linker=linker, form=form):
                self.need(f"ld.{linker}")
                self.check_against_run(
                    self.build({"a.c": SOURCE}, f"-O1 {form} -fuse-ld={linker} {TAGS}", "clang"))

    def test_packed_relocations(self):
        program = self.build({"a.c": SOURCE}, "-pie -fPIE -Wl,-z,pack-relative-relocs", "gcc")
        if "RELR" not in run("readelf", "-d", program):
            self.skipTest("this linker does not pack relocations")
        self.check_against_run(program)

    def test_static_programs(self):
        for form in ("-static", "-static-pie"):
            with self.subTest(form=form):
                found = names(scan(self.build({"a.c": SOURCE}, form, "gcc"))["initializers"])
                self.assertEqual([name for name in found if name in SOURCE],
                                 ["preinit", "sooner", "later", "plain"])

    def test_symbolic_relocations(self):
        source = ("void elsewhere(void); __attribute__((constructor)) void exported(void) {}\n"
                  '__attribute__((section(".init_array"), used)) static void (*p)(void) = elsewhere;')
        for linker in LINKERS:
            with self.subTest(linker=linker):
                self.need(f"ld.{linker}")
                library = self.build({"a.c": source}, f"-shared -fPIC -s -fuse-ld={linker}", "gcc")
                self.assertCountEqual(names(scan(library)["initializers"]), ["exported", "elsewhere"])

    def test_legacy_tables(self):
        source = SOURCE.replace("SAY(preinit) PLACE", "SAY(preinit) //")
        file = scan(self.build({"a.c": source}, "-c -fno-use-init-array", "clang", "a.o"))
        self.assertEqual([(routine["name"], routine["table"], routine["priority"])
                          for routine in file["initializers"]],
                         [("sooner", ".ctors", 200), ("later", ".ctors", 900), ("plain", ".ctors", None)])
        # bfd converts the table. lld keeps it, and today's start-up files never walk it.
        for linker in ("bfd", "lld"):
            with self.subTest(linker=linker):
                self.need(f"ld.{linker}")
                self.check_against_run(self.build({}, f"a.o -fuse-ld={linker}", "gcc"))

    def test_priorities_sizes_and_files(self):
        source = ("int f(); struct S { S() { n = f(); } int n; };\n"
                  "S plain; S urgent __attribute__((init_priority(300)));")
        for compiler, level in itertools.product(COMPILERS, ("-O0", "-O2")):
            with self.subTest(compiler=compiler, level=level):
                routines = own(scan(self.build({"src/a.cpp": source}, f"{level} -shared -fPIC",
                                               compiler))["initializers"])
                self.assertEqual([(routine["priority"], routine["variables"], routine["file"])
                                  for routine in routines],
                                 [(300, ["urgent"], "a.cpp"), (None, ["plain"], "a.cpp")])
                if level == "-O2":
                    sizes = {line.split()[3]: int(line.split()[1], 16) for line in
                             run("nm", "-S", self.folder / "program").splitlines() if "_GLOBAL__" in line}
                    self.assertEqual({routine["name"]: routine["size"] for routine in routines}, sizes)


if __name__ == "__main__":
    unittest.main()
