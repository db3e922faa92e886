"""Cortex-M with no C library, under QEMU."""
import re

from cross import FIXTURES, needs, runtime_for
from suite import SUITE, SuiteCase, compile_suite
from toolchain import build, check, new_folder, run

BOARD = SUITE / "cortex_m"
FLASH_LIMIT = 1024


class CortexM:
    @classmethod
    def setUpClass(cls):
        cls.prefix = runtime_for("cortex-m", f"-DONSET_CPU={cls.cpu}",
                                 f"-DCMAKE_C_COMPILER={cls.cc.split()[0]}")
        cls.flags = [
            "-mthumb", f"-mcpu={cls.cpu}", "-ffreestanding", "-fno-exceptions",
            "-fno-unwind-tables", "-ftls-model=local-exec"
        ]
        cls.libgcc = check("arm-none-eabi-gcc", "-mthumb", f"-mcpu={cls.cpu}",
                           "-print-libgcc-file-name").strip()

    def libraries(self, *names):
        return [
            self.prefix / f"lib/lib{name}.a"
            for name in names or ("onset-cxx", "onset", "onset-startup", "onset-cortex-m")
        ]

    def compile(self, source, *flags):
        compiler = self.cc if source.suffix == ".c" else self.cxx
        return build(compiler, *self.flags, f"-I{SUITE}", f"-I{BOARD}", *flags, "-c", source,
                     prefix=self.prefix, posix=False)

    def link(self, *inputs):
        image = new_folder() / "image"
        check(self.linker, "--gc-sections", "-T", BOARD / "image.ld", *inputs, "-o", image)
        return image

    def bare_image(self, source):
        """With the shipped hooks, and no scheduler."""
        sources = [source, BOARD / "boot.c", BOARD / "memory.c", SUITE / "output.c"]
        return self.link(*map(self.compile, sources), *self.libraries(), self.libgcc)

    def launch(self, program, *arguments, env=None):
        # Time is counted in instructions, so that a run does not depend on the host's load.
        words = "".join(f",arg={word}" for word in ("image", *arguments))
        result = run("qemu-system-arm", *self.machine, "-display", "none", "-nodefaults", "-icount",
                     "5", "-semihosting-config", f"enable=on{words}", "-kernel", program)
        result.stderr = re.sub("qemu-system-arm: warning: nic .* has no peer\n", "", result.stderr)
        return result

    def status_after(self, signal):
        return signal

    def assert_reports(self, errors, pattern):
        """Reports are one line here, so only a hosted pattern's first word is compared."""
        brief = {
            "^onset: recursive": "^onset: recursive initialization\\n",
            "^onset: deadlock": "^onset: deadlock\\n",
            "^onset: \\S*garbage": "^onset: corrupt guard\\n"
        }
        self.assertRegex(errors,
                         next((brief[key] for key in brief if pattern.startswith(key)), pattern))

    def test_suite(self):
        objects = compile_suite(self.cc, self.cxx, self.flags, "cortex_m", prefix=self.prefix,
                                posix=False)
        self.run_suite(self.link(*objects, *self.libraries(), self.libgcc))

    def test_bare_hooks(self):
        image = self.bare_image(FIXTURES / "bare.cpp")
        self.assert_prints(
            self.launch(image),
            "preinit early +global main +local -local -global fini-late fini-early ")

        guard = re.search(r"(\w+) \w _ZGVZ.*interrupted", check("llvm-nm-19", image))[1]
        result = self.launch(image, "interrupt")
        self.assertEqual(result.stderr,
                         f"onset: interrupt met a running initializer\nguard {int(guard, 16)}")

    def test_failed_global_stops_start_up(self):
        result = self.launch(self.bare_image(FIXTURES / "bare_failure.c"))
        self.assertRegex(result.stderr, r"^onset: cannot initialize sensor \(")
        self.assertEqual(result.stdout, "")

    def test_thread_locals_need_a_scheduler(self):
        source = new_folder() / "own.c"
        source.write_text("""#include <onset/onset.h>
            static int init(int *value) { return *value; }
            ONSET_THREAD_LOCAL(int, own, init, NULL);
            int main(void) { return *own(); }""")
        with self.assertRaisesRegex(AssertionError, "undefined .*__aeabi_read_tp"):
            self.bare_image(source)

    def test_needs_nothing_from_outside(self):
        def symbols(*options):
            return set(check("llvm-nm-19", "-j", *options, *self.libraries()).split())
        wanted = symbols("--undefined-only") - symbols("--defined-only")
        self.assertEqual({name
                          for name in wanted if not re.match("__.*_array_(start|end)$", name)} -
                         {"__errno", "_ZSt9terminatev"}, set())

    def test_guards_fit_in_a_kilobyte(self):
        """The whole image: the entry points, all that they call, the hooks and the messages."""
        roots = [f"--undefined=__cxa_guard_{name}" for name in ("acquire", "release", "abort")]
        image = self.link("--entry=__cxa_guard_acquire", *roots,
                          *self.libraries("onset-cxx", "onset-cortex-m"))
        code, data, zeroed = map(int, check("llvm-size-19", image).splitlines()[1].split()[:3])
        print(f"size: {self.cpu}, {self.cc.split()[0]}: "
              f"{code + data} bytes of flash, {data + zeroed} of RAM")
        self.assertLess(code + data, FLASH_LIMIT)

    def test_what_it_cannot_do_does_not_compile(self):
        def errors(code, *flags):
            return run(*self.cc.split(), *self.flags, f"-I{self.prefix}/include", *flags,
                       "-fsyntax-only", "-xc", "-",
                       input=f"#include <onset/onset.h>\nint init(int *);\n{code}\n").stderr

        self.assertEqual(
            errors("ONSET_LAZY(int, v, init, NULL);", "-Wall", "-Wextra", "-Wpedantic"), "")
        self.assertRegex(errors("ONSET_CONST(int, v, init);"),
                         "error: .*ONSET_CONST needs page protection")


class Clang:
    cc, cxx = "clang-19 --target=arm-none-eabi", "clang++-19 --target=arm-none-eabi"
    linker = "ld.lld-19"


class Gcc:
    cc, cxx, linker = "arm-none-eabi-gcc", "arm-none-eabi-g++", "arm-none-eabi-ld"


class M3:
    cpu, machine = "cortex-m3", ["-M", "mps2-an385"]


class M0:
    cpu, machine = "cortex-m0", ["-M", "microbit", "-global", "nrf51-soc.sram-size=524288"]


TOOLS = needs("clang-19", "ld.lld-19", "llvm-nm-19", "arm-none-eabi-g++", "qemu-system-arm")


@TOOLS
class ClangM3(Clang, M3, CortexM, SuiteCase):
    def test_several_cores(self):
        """One core runs it, so this shows only that the build with barriers works."""
        self.prefix = runtime_for("cortex-m", "-DONSET_CORES=2")
        self.assertIn("dmb", check("llvm-objdump-19", "-d", *self.libraries("onset-cxx")))
        self.test_bare_hooks()


@TOOLS
class ClangM0(Clang, M0, CortexM, SuiteCase):
    def test_several_cores_do_not_compile(self):
        with self.assertRaisesRegex(AssertionError,
                                    "ONSET_CORES above 1 needs a CPU with compare-and-swap"):
            runtime_for("cortex-m", "-DONSET_CPU=cortex-m0", "-DONSET_CORES=2")


@TOOLS
class GccM3(Gcc, M3, CortexM, SuiteCase):
    def test_suite_with_exceptions(self):
        """Beside newlib and libsupc++, which are too large for scripts/setup to install."""
        cpu = self.flags[:2]
        if "/" not in check(self.cc, *cpu, "-print-file-name=libsupc++.a"):
            self.skipTest("no libstdc++-arm-none-eabi-newlib")
        self.prefix = runtime_for("cortex-m", f"-DCMAKE_C_COMPILER={self.cc}",
                                  f"-DCMAKE_C_FLAGS={' '.join(cpu)} -fexceptions")
        objects = compile_suite(self.cc, self.cxx, [*self.flags, "-fexceptions"], "cortex_m",
                                prefix=self.prefix, posix=False)
        image = build(self.cxx, *cpu, "-nostartfiles", "--specs=nosys.specs", "-T",
                      BOARD / "image.ld", "-Wl,--gc-sections,--defsym=end=bss_end", *objects,
                      *self.libraries(), posix=False)
        self.assertIn("exception_permits_a_retry c++", self.launch(image).stdout)
        self.run_suite(image)


@TOOLS
class GccM0(Gcc, M0, CortexM, SuiteCase):
    pass
