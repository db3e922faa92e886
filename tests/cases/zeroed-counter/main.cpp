#include "counter.h"
#include <cstdio>

static Module main_module;

int main()
{
    std::printf("%d modules\n", module_count);
}
