// Onset's guards for the MSVC ABI, beside InitOnceExecuteOnce and a guard with a lock.
#include "bench.h"

#include <onset/onset.h>

extern "C" {
extern __thread int32_t _Init_thread_epoch;
void _Init_thread_header(int32_t *guard);
void _Init_thread_footer(int32_t *guard);
}

namespace
{

constexpr int samples = 101;
constexpr int flag_count = 2048; // they stay in the first-level cache
constexpr int passes = 8;
constexpr int uses = 100000;

double now_ns()
{
    int64_t count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return 1e9 * static_cast<double>(count) / static_cast<double>(frequency);
}

__attribute__((noinline)) int nothing()
{
    int zero = 0;
    __asm__ volatile("" : "+r"(zero));
    return zero;
}

// ---- The subjects. The first two are what the compiler emits for a static. ----

template <void header(int32_t *), void footer(int32_t *)>
void run_guarded(int32_t &guard, int32_t epoch)
{
    if (__builtin_expect(guard > epoch, 0)) {
        header(&guard);
        if (guard == -1) {
            nothing();
            footer(&guard);
        }
    }
}

struct Onset {
    using Flag = int32_t;
    static void run(Flag &flag)
    {
        run_guarded<_Init_thread_header, _Init_thread_footer>(flag, _Init_thread_epoch);
    }
};

struct Baseline {
    using Flag = int32_t;
    static void run(Flag &flag)
    {
        run_guarded<baseline_header, baseline_footer>(flag, baseline_epoch);
    }
};

struct OnsetOnce {
    using Flag = onset_once_t;
    static void run(Flag &flag)
    {
        onset_once(
            &flag, [](void *) { return nothing(); }, nullptr);
    }
};

struct InitOnce {
    using Flag = void *;
    static int WINAPI callback(void **, void *, void **) { return !nothing(); }
    static void run(Flag &flag) { InitOnceExecuteOnce(&flag, callback, nullptr, nullptr); }
};

struct CompiledStatic {
    using Flag = int;
    static void run(Flag &)
    {
        static int value = nothing();
        __asm__ volatile("" ::"m"(value));
    }
};

// ---- The measurements, each in nanoseconds for one operation on one thread ----

template <class Subject> double use()
{
    static typename Subject::Flag flag;
    Subject::run(flag);
    double start = now_ns();
#pragma unroll 8
    for (int count = 0; count < uses; count++) {
        Subject::run(flag);
        __asm__ volatile("" ::: "memory");
    }
    return (now_ns() - start) / uses;
}

template <class Subject> double first_use()
{
    typename Subject::Flag flags[flag_count];
    double start = now_ns();
    for (int pass = 0; pass < passes; pass++) {
        for (auto &flag : flags)
            flag = {};
        for (auto &flag : flags)
            Subject::run(flag);
    }
    return (now_ns() - start) / (flag_count * passes);
}

struct Racer {
    int *arrived;
    uintptr_t core;
    double time;
};

template <class Subject> uint32_t WINAPI race(void *argument)
{
    auto *racer = static_cast<Racer *>(argument);
    SetThreadAffinityMask(GetCurrentThread(), racer->core);
    // Relaxed: it only lines the two up.
    __atomic_fetch_add(racer->arrived, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(racer->arrived, __ATOMIC_RELAXED) < 2) {
    }
    racer->time = first_use<Subject>();
    return 0;
}

template <class Subject> double in_pairs()
{
    int arrived = 0;
    Racer racers[] = {{&arrived, 1, 0}, {&arrived, 2, 0}};
    void *threads[] = {CreateThread(nullptr, 0, race<Subject>, &racers[0], 0, nullptr),
                       CreateThread(nullptr, 0, race<Subject>, &racers[1], 0, nullptr)};
    for (void *thread : threads) {
        WaitForSingleObject(thread, INFINITE);
        CloseHandle(thread);
    }
    return (racers[0].time + racers[1].time) / 2;
}

struct Row {
    const char *name;
    double (*sample)();
    double sorted[samples];
};

// Samples the rows in turn, so that all meet the same noise, and prints each one's median.
template <int count> void compare(const char *title, Row (&&rows)[count])
{
    for (int round = 0; round < samples; round++) {
        for (Row &row : rows) {
            double time = row.sample();
            int place = round;
            for (; place > 0 && row.sorted[place - 1] > time; place--)
                row.sorted[place] = row.sorted[place - 1];
            row.sorted[place] = time;
        }
    }
    printf("\n%s\n", title);
    for (Row &row : rows)
        printf("  %-34s %10.2f ns %8.2fx\n", row.name, row.sorted[samples / 2],
               row.sorted[samples / 2] / rows[0].sorted[samples / 2]);
}

} // namespace

int main()
{
    compare("Use after initialization", {{"C++ static on Onset", use<CompiledStatic>, {}},
                                         {"onset_once", use<OnsetOnce>, {}},
                                         {"InitOnceExecuteOnce", use<InitOnce>, {}}});
    compare("First use, one thread", {{"Onset's guard", first_use<Onset>, {}},
                                      {"onset_once", first_use<OnsetOnce>, {}},
                                      {"InitOnceExecuteOnce", first_use<InitOnce>, {}},
                                      {"baseline", first_use<Baseline>, {}}});
    compare("First use, two threads on different variables",
            {{"Onset's guard", in_pairs<Onset>, {}},
             {"onset_once", in_pairs<OnsetOnce>, {}},
             {"InitOnceExecuteOnce", in_pairs<InitOnce>, {}},
             {"baseline", in_pairs<Baseline>, {}}});
    return 0;
}
