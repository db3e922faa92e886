"""The runtime as one header, with nothing else of Onset in reach."""
import shutil

from suite import SuiteCase, compile_suite
from support import EVERY_MACRO, needs
from test_header import EXPECTED
from toolchain import PREFIX, build, check, new_folder, run

VENDORED = new_folder()
HEADER = VENDORED / "include/onset/onset.h"
HEADER.parent.mkdir(parents=True)
shutil.copy(PREFIX / "share/onset/onset.h", HEADER)

IMPLEMENTATION = "#define ONSET_IMPLEMENTATION\n#include <onset/onset.h>\n"
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]

THROWER = """#include <onset/onset.h>
#include <cstdio>
static int attempts;
static int init(int *value) { if (++attempts == 1) throw 1; *value = 42; return 0; }
ONSET_LAZY(int, answer, init, NULL);
int main()
{
    try { answer(); } catch (int) { std::printf("caught "); }
    std::printf("%d\\n", *answer());
}
"""


def source(text, name="onset.c"):
    path = new_folder() / name
    path.write_text(text)
    return path


def runtime(compiler, *flags, output="onset.o"):
    return build(compiler, *STRICT, *flags, source(IMPLEMENTATION), output=output, prefix=VENDORED)


class SingleFile(SuiteCase):
    def test_behaviour_suite_on_glibc(self):
        library = runtime("gcc", "-c", "-fexceptions", "-DONSET_CXX_GUARDS")
        objects = compile_suite("gcc", "g++", ["-O0"], prefix=VENDORED)
        self.run_suite(build("g++", *objects, library))

    @needs("musl-gcc")
    def test_behaviour_suite_on_musl(self):
        library = runtime("musl-gcc", "-c", "-DONSET_NO_UNWINDER")
        objects = compile_suite("musl-gcc", None, ["-O0"], prefix=VENDORED)
        self.run_suite(build("musl-gcc", "-static", *objects, library))

    @needs("clang")
    def test_an_exception_leaves_the_variable_usable(self):
        for cc, cxx in (("gcc -flto", "g++ -flto"), ("clang", "clang++")):
            with self.subTest(cc):
                program = build(cxx, source(THROWER, "main.cpp"), runtime(cc, "-c", "-fexceptions"),
                                prefix=VENDORED)
                self.assert_prints(run(program), "caught 42\n")

    def test_a_shared_library_exports_what_libonset_does(self):
        library = runtime("gcc", "-fexceptions", "-shared", "-fPIC", output="libvendored.so")
        self.assertEqual(check("nm", "-Dj", "--defined-only", library),
                         check("nm", "-Dj", "--defined-only", PREFIX / "lib/libonset.so"))
        self.assert_prints(run(build("gcc", *EVERY_MACRO, library, prefix=VENDORED)), EXPECTED)

    def assert_refused(self, command, advice, text=IMPLEMENTATION):
        result = run(*command.split(), "-fsyntax-only", f"-I{VENDORED}/include", source(text))
        self.assertNotEqual(result.returncode, 0)
        errors = [line for line in result.stderr.splitlines() if "error:" in line]
        self.assertIn(advice, errors[0])

    def test_refuses_to_lose_a_guarantee(self):
        self.assert_refused("gcc", "with -fexceptions")
        self.assert_refused("gcc -DONSET_NO_UNWINDER", "with -fexceptions")

    @needs("musl-gcc")
    def test_musl_must_say_that_nothing_throws(self):
        self.assert_refused("musl-gcc", "ONSET_NO_UNWINDER")

    def test_explains_misuse(self):
        self.assert_refused("g++", "in a .c file")
        self.assert_refused("gcc -fexceptions", "before any other header",
                            "#include <stdio.h>\n" + IMPLEMENTATION)
