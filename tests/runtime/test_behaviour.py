"""The behaviour suite, under each compiler, C library, way of linking and sanitizer."""
from suite import SuiteCase, build_suite
from toolchain import PREFIX, PRELOAD, check, runtime_built_with, shared, static


def both(link, prefix=PREFIX):
    return [*link("onset", prefix), *link("onset-cxx", prefix)]


class Behaviour(SuiteCase):
    def test_gcc_shared(self):
        self.run_suite(build_suite("gcc", "g++", [], both(shared)))

    def test_gcc_fully_static_with_exceptions(self):
        self.run_suite(build_suite("gcc", "g++", ["-fexceptions"], ["-static", *both(static)]))

    def test_gcc_preloaded_without_exceptions(self):
        libraries = [*static("onset"), "-Wl,--export-dynamic-symbol=onset_registry_v1"]
        self.run_suite(build_suite("gcc", "g++", ["-fno-exceptions"], libraries), env=PRELOAD)

    def test_clang_unoptimized(self):
        prefix = runtime_built_with("clang")
        self.run_suite(build_suite("clang", "clang++", ["-O0"], both(static, prefix)))

    def test_clang_libcxx(self):
        # libgcc's unwinder first: glibc cancels through it, and it cannot share LLVM's frames.
        libraries = ["-Wl,--no-as-needed", "-lgcc_s", *both(shared)]
        self.run_suite(build_suite("clang", "clang++ -stdlib=libc++", [], libraries))

    def test_musl_static(self):
        prefix = runtime_built_with("musl-gcc")
        self.run_suite(build_suite("musl-gcc", None, [], ["-static", *static("onset", prefix)]))

    def test_musl_shared(self):
        prefix = runtime_built_with("musl-gcc")
        self.run_suite(build_suite("musl-gcc", None, [], shared("onset", prefix)))

    def test_address_and_undefined_behaviour_sanitizers(self):
        flags = "-fsanitize=address,undefined -fno-sanitize-recover=all -fexceptions"
        prefix = runtime_built_with("gcc", flags)
        skip = {}
        if int(check("gcc", "-dumpversion").split(".")[0]) >= 14:
            skip["^main_thread_may"] = "AddressSanitizer cannot join the main thread since GCC 14"
        self.run_suite(build_suite("gcc", "g++", flags.split(), both(static, prefix)), skip=skip)

    def run_under_thread_sanitizer(self, cc, cxx, libraries):
        self.run_suite(build_suite(cc, cxx, ["-fsanitize=thread"], libraries),
                       env={"TSAN_OPTIONS": "atexit_sleep_ms=0"},
                       skip={"^childs_thread": "ThreadSanitizer cannot start threads after a fork",
                             "^last_key": "ThreadSanitizer forgets a thread in the last round",
                             "^main_thread_may": "ThreadSanitizer cannot join the main thread"})

    def test_thread_sanitizer_in_the_runtime(self):
        prefix = runtime_built_with("gcc", "-fsanitize=thread")
        self.run_under_thread_sanitizer("gcc", "g++", both(static, prefix))

    def test_thread_sanitizer_in_the_program_alone(self):
        self.run_under_thread_sanitizer("gcc", "g++", both(static))

    def test_clangs_thread_sanitizer(self):
        self.run_under_thread_sanitizer("clang", None, shared("onset"))
