// The cost of using a variable that is already initialized.
#include "onces.h"

#include <unistd.h>

namespace
{

long compute()
{
    return getpid();
}

int init(long *value)
{
    *value = compute();
    return 0;
}

ONSET_LAZY(long, lazy, init, nullptr);
ONSET_GLOBAL(long, global, init, nullptr);
ONSET_CONST(long, constant, init);
ONSET_THREAD_LOCAL(long, per_thread, init, nullptr);

#define INLINE __attribute__((always_inline)) inline

INLINE long cxx_static()
{
    static long value = compute();
    return value;
}

INLINE long onset_static()
{
    ONSET_STATIC(long, value, compute());
    return value;
}

template <auto accessor> INLINE long through()
{
    return *accessor();
}

long guarded_value;

void set_guarded_value()
{
    guarded_value = compute();
}

template <class Once> INLINE long behind()
{
    static typename Once::Flag flag;
    Once::template run<set_guarded_value>(flag);
    return guarded_value;
}

INLINE long cxx_thread_local()
{
    thread_local long value = compute();
    return value;
}

pthread_key_t key;

INLINE long pthread_specific()
{
    return *static_cast<long *>(pthread_getspecific(key));
}

// The barrier makes each use a fresh one, as it would be in another function.
template <long use()> __attribute__((noinline)) double time_uses()
{
    constexpr int uses = 1 << 20;
    double start = now_ns();
#pragma GCC unroll 8
    for (int count = 0; count < uses; count++)
        __asm__ volatile("" : : "r"(use()) : "memory");
    return (now_ns() - start) / uses;
}

// In a loop, a compiler would look up a library's thread-local block only once.
template <long use()> __attribute__((noinline)) long called()
{
    __asm__ volatile("");
    return use();
}

} // namespace

void bench_use()
{
    compare("Use after initialization", "ns", 51,
            {{"C++ local static", time_uses<cxx_static>},
             {"ONSET_STATIC", time_uses<onset_static>},
             {"ONSET_LAZY", time_uses<through<lazy>>},
             {"ONSET_GLOBAL", time_uses<through<global>>},
             {"ONSET_CONST", time_uses<through<constant>>},
             {OnsetOnce::name, time_uses<behind<OnsetOnce>>},
             {PthreadOnce::name, time_uses<behind<PthreadOnce>>},
             {Abseil::name, time_uses<behind<Abseil>>},
             {Glib::name, time_uses<behind<Glib>>},
             {Nsync::name, time_uses<behind<Nsync>>}});

    pthread_key_create(&key, nullptr);
    pthread_setspecific(key, &guarded_value);
    compare("Thread-local use, in a loop", "ns", 51,
            {{"C++ thread_local", time_uses<cxx_thread_local>},
             {"ONSET_THREAD_LOCAL", time_uses<through<per_thread>>},
             {"pthread_getspecific", time_uses<pthread_specific>}});
    compare("Thread-local use, with a call of the using function", "ns", 51,
            {{"C++ thread_local", time_uses<called<cxx_thread_local>>},
             {"ONSET_THREAD_LOCAL", time_uses<called<through<per_thread>>>},
             {"pthread_getspecific", time_uses<called<pthread_specific>>}});
}
