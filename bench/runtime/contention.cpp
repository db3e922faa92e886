// The cost of meeting another thread in an initializer.
#include "onces.h"

#include <algorithm>
#include <ctime>
#include <thread>
#include <unistd.h>

namespace
{

template <class Once> struct alignas(128) Round {
    typename Once::Flag flag{};
};

double spin_until(double deadline)
{
    double now = now_ns();
    while (now < deadline)
        now = now_ns();
    return now;
}

void pin_to_cpu(int nth)
{
    cpu_set_t allowed;
    cpu_set_t chosen;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&chosen);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

thread_local double initializer_ns;

template <int nanoseconds> void be_busy()
{
    double start = now_ns();
    initializer_ns = spin_until(start + nanoseconds) - start;
}

// Both threads set off at an agreed time. A round lasts until both are through, less the time that
// the initializer took.
template <int nanoseconds> struct Meet {
    template <class Once> struct With {
        static constexpr int rounds = 101;
        static constexpr double period_ns = 100e3;

        struct Passage {
            double delay, initializer;
        };

        static void take_part(int cpu, double first, Round<Once> *flags, Passage *passages)
        {
            pin_to_cpu(cpu);
            for (int round = 0; round < rounds; round++) {
                initializer_ns = 0;
                double start = first + round * period_ns;
                spin_until(start);
                Once::template run<be_busy<nanoseconds>>(flags[round].flag);
                passages[round] = {now_ns() - start, initializer_ns};
            }
        }

        static double sample()
        {
            std::vector<Round<Once>> flags(rounds);
            std::vector<Passage> left(rounds);
            std::vector<Passage> right(rounds);
            double first = now_ns() + 1e6;
            std::thread one(take_part, 0, first, flags.data(), left.data());
            std::thread other(take_part, 1, first, flags.data(), right.data());
            one.join();
            other.join();

            std::vector<double> beyond(rounds);
            for (int round = 0; round < rounds; round++)
                beyond[round] = std::max(left[round].delay, right[round].delay) -
                                left[round].initializer - right[round].initializer;
            std::sort(beyond.begin(), beyond.end());
            return beyond[rounds / 2];
        }
    };
};

double cpu_time_us()
{
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return double(time.tv_sec) * 1e6 + double(time.tv_nsec) / 1e3;
}

// The initializer sleeps, so the processor time is all the waiters'.
void sleep_a_millisecond()
{
    usleep(1000);
}

template <class Once> struct Crowd {
    static double sample()
    {
        constexpr int threads = 64;
        constexpr int rounds = 20;
        std::vector<Round<Once>> flags(rounds);
        pthread_barrier_t gate;
        pthread_barrier_init(&gate, nullptr, threads + 1);

        std::vector<std::thread> crowd(threads);
        for (std::thread &thread : crowd)
            thread = std::thread([&] {
                pthread_barrier_wait(&gate);
                for (Round<Once> &round : flags)
                    Once::template run<sleep_a_millisecond>(round.flag);
                pthread_barrier_wait(&gate);
            });
        pthread_barrier_wait(&gate);
        double start = cpu_time_us();
        pthread_barrier_wait(&gate);
        double used = cpu_time_us() - start;
        for (std::thread &thread : crowd)
            thread.join();
        pthread_barrier_destroy(&gate);
        return used / rounds;
    }
};

} // namespace

void bench_contention()
{
    compare("Two threads meet on a 0.2 us initializer: time beyond it", "ns", 15,
            every_once<Meet<200>::With, Floor>());
    compare("Two threads meet on a 1 us initializer: time beyond it", "ns", 15,
            every_once<Meet<1000>::With, Floor>());
    compare("64 threads on a 1 ms initializer: processor time", "us", 41, every_once<Crowd>());
}
