#include <atomic>
#include <cstdio>
#include <thread>

struct Meter {
    std::atomic<long> ticks{0};
    ~Meter() { ticks = -1; }
};

static std::atomic<long> rounds;

static struct Drain {
    ~Drain()
    {
        for (long seen = rounds; rounds < seen + 2;)
            continue;
    }
} drain;

Meter meter;

__attribute__((noinline)) static void count(Meter *volatile target)
{
    for (;; rounds++)
        target->ticks++;
}

int main()
{
    std::thread(count, &meter).detach();
    while (rounds == 0)
        continue;
    std::puts("done");
}
