// Each way to run something once, behind one shape: a Flag that is fresh when zeroed, and run().
#pragma once

#include "bench.h"

#include <onset/onset.h>

#include <absl/base/call_once.h>
#include <dlfcn.h>
#include <glib.h>
#include <nsync_once.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

using Work = void();

struct OnsetOnce {
    static constexpr const char *name = "onset_once";
    using Flag = onset_once_t;
    template <Work work> static void run(Flag &flag)
    {
        auto init = [](void *) { return work(), 0; };
        onset_once(&flag, init, nullptr);
    }
};

// What ONSET_STATIC expands to.
struct OnsetBegin {
    static constexpr const char *name = "onset_once_begin, ONSET_STATIC";
    using Flag = onset_once_t;
    template <Work work> static void run(Flag &flag)
    {
        if (onset_once_begin(&flag)) {
            work();
            onset_once_done(&flag);
        }
    }
};

// What a compiler generates for a local static, calling the guards of the given library.
template <class Library> struct Guard : Library {
    using Flag = uint64_t;

    template <class Function> static Function *find(const char *symbol)
    {
        void *library = dlopen(Library::path, RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            std::fprintf(stderr, "%s\n", dlerror());
            std::exit(1);
        }
        return reinterpret_cast<Function *>(dlsym(library, symbol));
    }
    static inline auto *const acquire = find<int(Flag *)>("__cxa_guard_acquire");
    static inline auto *const release = find<void(Flag *)>("__cxa_guard_release");

    template <Work work> static void run(Flag &flag)
    {
        // Acquire: pairs with the library's release.
        bool done = __atomic_load_n(reinterpret_cast<char *>(&flag), __ATOMIC_ACQUIRE);
        if (__builtin_expect(!done, 0) && acquire(&flag)) {
            work();
            release(&flag);
        }
    }
};

struct DropIn {
    static constexpr const char *name = "libonset-cxx guard";
    static constexpr const char *path = BENCH_DROP_IN;
};

struct Libstdcxx {
    static constexpr const char *name = "libstdc++ guard";
    static constexpr const char *path = "libstdc++.so.6";
};

struct Libcxxabi {
    static constexpr const char *name = "libc++abi guard";
    static constexpr const char *path = "libc++abi.so.1";
};

struct PthreadOnce {
    static constexpr const char *name = "pthread_once";
    using Flag = pthread_once_t;
    template <Work work> static void run(Flag &flag) { pthread_once(&flag, work); }
};

struct Abseil {
    static constexpr const char *name = "absl::call_once";
    using Flag = absl::once_flag;
    template <Work work> static void run(Flag &flag) { absl::call_once(flag, work); }
};

struct Glib {
    static constexpr const char *name = "g_once_init_enter";
    using Flag = gsize;
    template <Work work> static void run(Flag &flag)
    {
        if (g_once_init_enter(&flag)) {
            work();
            g_once_init_leave(&flag, 1);
        }
    }
};

struct Nsync {
    static constexpr const char *name = "nsync_run_once";
    using Flag = nsync::nsync_once;
    template <Work work> static void run(Flag &flag) { nsync::nsync_run_once(&flag, work); }
};

// The least that any of them can cost: one locked instruction to claim and one to publish, which
// must learn whether anyone sleeps. Its waiters only spin.
struct Floor {
    static constexpr const char *name = "a bare flag, for the floor";
    using Flag = int;
    template <Work work> static void run(Flag &flag)
    {
        enum { fresh, running, done };
        int seen = fresh;
        // The acquires pair with the release.
        if (__atomic_compare_exchange_n(&flag, &seen, running, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE)) {
            work();
            __atomic_exchange_n(&flag, done, __ATOMIC_RELEASE);
        }
        while (seen == running)
            seen = __atomic_load_n(&flag, __ATOMIC_ACQUIRE);
    }
};

// A subject for each of them, measured by Benchmark<Once>::sample.
template <template <class> class Benchmark, class... Once> auto subjects_for()
{
    return std::vector<Subject>{{Once::name, Benchmark<Once>::sample}...};
}

template <template <class> class Benchmark, class... More> auto every_once()
{
    return subjects_for<Benchmark, Guard<Libstdcxx>, Guard<DropIn>, OnsetOnce, OnsetBegin,
                        Guard<Libcxxabi>, PthreadOnce, Abseil, Glib, Nsync, More...>();
}
