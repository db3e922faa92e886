#include <cstdlib>

namespace
{
int detect()
{
    return std::getenv("DEMO_SERIAL") ? 1 : 4;
}
} // namespace

static int cpu_count = detect();

int processors()
{
    return cpu_count;
}
