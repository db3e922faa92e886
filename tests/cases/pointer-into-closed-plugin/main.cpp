#include "filter.h"

#include <cstdio>
#include <dlfcn.h>

int main()
{
    void *plugin = dlopen("libblur.so", RTLD_NOW);
    if (!plugin)
        return 2;
    const Filter *filter = reinterpret_cast<const Filter *(*)()>(dlsym(plugin, "plugin_filter"))();
    dlclose(plugin);
    std::fflush(stdout);
    std::printf("radius %d\n", filter->radius);
}
