#include "clock.h"
#include <cstdio>

long timeout_ticks = 5 * base_clock.rate;

int main()
{
    std::printf("timeout %ld\n", timeout_ticks);
}
