#include <cstdio>
#include <cstdlib>

struct Pool {
    int free_slots;

    Pool() : free_slots(std::getenv("DEMO_SMALL") ? 2 : 8) {}

    ~Pool() { std::printf("%d free\n", free_slots); }
};

Pool slot_pool;

int take_slot()
{
    return --slot_pool.free_slots;
}
