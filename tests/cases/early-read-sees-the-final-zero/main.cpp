#include <cstdio>

extern int trace_level;

int level_at_start = trace_level;

int main()
{
    std::printf("level %d, then %d\n", level_at_start, trace_level);
}
