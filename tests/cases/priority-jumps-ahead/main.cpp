#include <cstdio>

extern long tick_rate;

struct Watchdog {
    long ticks;
    explicit Watchdog(long seconds) : ticks(seconds * tick_rate) {}
};

Watchdog watchdog __attribute__((init_priority(200))) (3);

int main()
{
    std::printf("fires after %ld ticks at %ld a second\n", watchdog.ticks, tick_rate);
}
