#include <cstdio>

const char *title();

void print_report()
{
    std::printf("report from %s\n", title());
}
