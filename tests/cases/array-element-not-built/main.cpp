#include <cstdio>

int lane_depth(int index);

static int bulk_depth = lane_depth(2);

int main()
{
    std::printf("depth %d, now %d\n", bulk_depth, lane_depth(2));
}
