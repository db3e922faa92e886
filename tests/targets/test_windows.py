"""Windows under Wine: MinGW, and Clang for the MSVC target."""
import random
import re
from pathlib import Path

import test_header
from cross import FIXTURES
from suite import SuiteCase, compile_suite
from toolchain import FIXTURES as SHARED_FIXTURES
from toolchain import TestCase, build, check, new_folder
from windows import INCLUDES, MINGW, MSVC, TOOLS, Msvc, wine

ABORTED = 3
EXPORT, IMPORT = "-DEXPORT=__declspec(dllexport)", "-DEXPORT=__declspec(dllimport)"


class EachToolchain:
    def launch(self, program, *arguments, env=None):
        return wine(program, *arguments)

    def status_after(self, signal):
        return ABORTED if signal == 6 else signal

    def test_suite(self):
        tools = self.tools
        objects = compile_suite(tools.cc, tools.cxx, [*tools.flags, *INCLUDES], "windows",
                                prefix=tools.prefix, posix=False)
        self.run_suite(tools.link(*objects))

    def build(self, source, *inputs, flags=(), **options):
        return self.tools.link(self.tools.compile(FIXTURES / source, *flags), *self.tools.output,
                               *inputs, **options)

    def test_dll_load_and_unload(self):
        host, dll = self.build("dll_host.c"), self.build("dll.cpp", name="plugin.dll")
        started = "+object +global "
        ended = "-global -object "
        for function, middle in {
            "use_statics": f"+local +lazy -lazy +late -late -local {ended}freed ",
            # The thread keeps the DLL loaded, as with glibc.
            "use_own": f"+own freed -own {ended}",
        }.items():
            with self.subTest(function):
                self.assert_prints(wine(host, dll, function), f"{started}{middle}gone " * 2)

    def test_exit_frees_what_other_threads_held(self):
        host, dll = self.build("dll_host.c"), self.build("dll.cpp", name="plugin.dll")
        self.assert_prints(wine(host, dll, "exit_beside_an_initializer"),
                           "+object +global first-attempt second-attempt -global -object ")

    def test_modules_share_a_guard(self):
        dll = self.build("shared_guard.cpp", flags=[EXPORT, "-DIN_DLL"], name="shared.dll")
        program = self.build("shared_guard.cpp", self.tools.imports(dll), flags=[IMPORT])
        for direction in ("dll-owns", "program-owns"):
            self.assert_prints(wine(program, direction, libraries=[dll]), "initializing woken ")
        result = wine(program, "ring", libraries=[dll])
        self.assertEqual(result.returncode, ABORTED)
        self.assertRegex(result.stderr, "^onset: deadlock: 2 threads")
        for name in ("in_program", "in_dll"):
            self.assertRegex(result.stderr, f"is initializing .*{name}")

    def test_variables_are_shared_across_a_dll(self):
        """The program is MinGW's, so the DLL's may even be another compiler and C runtime."""
        for language in ("-xc", "-xc++"):
            flags = [] if self.tools is MSVC else [*test_header.STRICT]
            unit = build(self.tools.cc, language, *self.tools.flags, *flags, "-Wall", "-Wextra",
                         "-Werror", EXPORT, "-c", SHARED_FIXTURES / "every_macro.c",
                         output="unit.o", prefix=self.tools.prefix, posix=False)
            dll = self.tools.link(unit, name="macros.dll")
            program = MINGW.link(MINGW.compile(SHARED_FIXTURES / "every_macro_user.c", IMPORT), dll)
            self.assert_prints(wine(program, libraries=[dll]), test_header.EXPECTED)


@TOOLS
class MinGWTest(EachToolchain, SuiteCase):
    tools = MINGW

    def test_thread_locals_outlive_the_end_of_a_std_thread(self):
        """With libstdc++ as a DLL, too."""
        libraries = [check(MINGW.cxx, f"-print-file-name={name}").strip()
                     for name in ("libstdc++-6.dll", "libwinpthread-1.dll")]
        program = MINGW.link(MINGW.compile(FIXTURES / "std_thread.cpp"), flags=[])
        result = wine(program, libraries=[Path(library).resolve() for library in libraries])
        self.assertEqual(result.stdout, "intact\n" * 3)
        self.assertRegex(result.stderr, r"^onset: recursive.*\n.*initializing recurse\(\)::value")

    def test_failed_global_stops_start_up(self):
        result = wine(MINGW.link(MINGW.compile(SHARED_FIXTURES / "failing_global.c")))
        self.assertEqual((result.returncode, result.stdout), (ABORTED, ""))
        self.assertRegex(result.stderr, r"^onset: cannot initialize settings \(.*Permission denied")


@TOOLS
class MsvcTest(EachToolchain, SuiteCase):
    tools = MSVC


@TOOLS
class WithoutACrt(TestCase):
    """Each program here imports from kernel32 and the synchronization library alone."""

    def build(self, source, *flags, **options):
        unit = MSVC.compile(FIXTURES / source, "-fno-exceptions", "-fbuiltin", *flags)
        program = MSVC.link_alone(unit, *MSVC.output, **options)
        imports = set(
            re.findall(r"Name: (\S+)\.dll", check("llvm-readobj-19", "--coff-imports", program)))
        self.assertLessEqual(imports, {"KERNEL32", "api-ms-win-core-synch-l1-2-0"})
        return program

    def test_order_of_everything(self):
        for flags in (["-O0"], ["-O2"], ["-fms-compatibility-version=19.20"]):
            with self.subTest(flags):
                result = wine(self.build("no_crt.cpp", *flags))
                self.assertEqual((result.returncode, result.stderr), (42, ""))
                self.assertEqual(
                    result.stdout, "c-init +library +global +own main +own +local thread -own "
                    "-own 100-handlers +late -late -local -global -library early-end end ")

    def test_c_initializer_can_stop_start_up(self):
        result = wine(self.build("no_crt.cpp", "-DC_INIT_RESULT=7"))
        self.assertEqual((result.returncode, result.stdout), (255, "c-init "))

    def test_recursion_is_reported_by_place_without_symbols(self):
        program = self.build("no_crt.cpp", flags=[f"/map:{(folder := new_folder())}/map"])
        address = re.search(r"\?\$TSS0@\?1\?\?recurse\S*\s+(\w+)", (folder / "map").read_text())[1]
        result = wine(program, "recurse")
        self.assertEqual(result.returncode, ABORTED)
        self.assertRegex(
            result.stderr,
            rf"^onset: recursive.*\n.*the guard at .*program.exe"
            rf"\+{int(address, 16) - 0x140000000:#x}\n"
        )

    def test_dll(self):
        host = self.build("dll_host.c")
        dll = self.build("no_crt.cpp", "-DIN_DLL", name="plugin.dll")
        # The thread is older than the DLL, and outlives it: its thread-local is never destroyed.
        self.assert_prints(wine(host, dll, "use_all"),
                           ("c-init +library +global +own attach +own +local thread "
                            "detach -own -local -global -library early-end end freed gone ") * 2)

    def test_dll_that_refuses_to_load_is_torn_down(self):
        dll = self.build("no_crt.cpp", "-DIN_DLL", "-DDLL_MAIN_RESULT=0", name="plugin.dll")
        self.assert_prints(
            wine(self.build("dll_host.c"), dll, "use_all"),
            "c-init +library +global +own attach "
            "detach -own -global -library early-end end refused "
        )

    def test_arguments_come_back_as_they_were_quoted(self):
        program, generator = self.build("arguments.c"), random.Random(1)
        for _ in range(5):
            words = [
                "".join(generator.choices('ab \t\\"', k=generator.randrange(6))) for _ in range(200)
            ]
            self.assert_prints(wine(program, *words), "".join(f"[{word}]" for word in words))

    def test_win_main(self):
        program = self.build("arguments.c", "-DWINDOW")
        self.assert_prints(wine(program, "one", "and two"), '[one "and two"]')

    def test_guards_alone_beside_a_crt(self):
        """MinGW's is the one CRT at hand. An archive of rival guards stands in for Microsoft's."""
        guards = MSVC.libraries("onset-cxx")[0]
        defined = set(check("llvm-nm-19", "-gj", "--defined-only", guards).split())
        self.assertEqual(
            {name
             for name in defined if not re.match(r"onset_|\?\?_C@|__(xmm|real)@|.*:$", name)},
            {f"_Init_thread_{name}"
             for name in ("header", "footer", "abort", "epoch")})

        rival = new_folder() / "librival.a"
        check("llvm-ar-19", "rc", rival, MSVC.compile(FIXTURES / "rival_guards.c"))
        main = MSVC.compile(FIXTURES / "beside_a_crt.cpp", "-fno-exceptions")
        program = build("clang-19 --target=x86_64-w64-mingw32 -fuse-ld=lld",
                        f"-L{Path(check(MINGW.cc, '-print-libgcc-file-name')).parent}", main,
                        MSVC.prefix / "lib/onset-cxx.obj", rival, guards, "-lsynchronization",
                        output="program.exe", posix=False)
        result = wine(program)
        self.assertEqual((result.returncode, result.stdout), (ABORTED, "once\n"))
        self.assertRegex(result.stderr, "^onset: recursive")

    def test_other_cpus_compile(self):
        for cpu, machine in (("i686", "I386"), ("aarch64", "ARM64")):
            for library in Msvc(cpu).libraries("onset", "onset-cxx", "onset-startup"):
                self.assertIn(f"IMAGE_FILE_MACHINE_{machine}",
                              check("llvm-readobj-19", "-h", library))
