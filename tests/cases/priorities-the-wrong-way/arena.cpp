#include <cstdlib>

struct Arena {
    long used, size;

    Arena() : used(0), size(std::getenv("DEMO_SMALL") ? 256 : 4096) {}
};

Arena frame_arena __attribute__((init_priority(2000)));

long reserve(long bytes)
{
    frame_arena.used += bytes;
    return frame_arena.used - bytes;
}
