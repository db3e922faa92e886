#include <cstdlib>

struct Lane {
    int depth;
    int used = 0;

    Lane() : depth(std::getenv("DEMO_SHALLOW") ? 4 : 64) {}
};

Lane lanes[24];

int lane_depth(int index)
{
    return lanes[index].depth;
}
