#include "host.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

Host::Host() : themes(std::getenv("DEMO_BARE") ? 0 : 1) {}

Host::~Host()
{
    std::printf("%d at exit\n", themes);
}

Host host;

int main()
{
    void *plugin = dlopen("libtheme.so", RTLD_NOW);
    if (!plugin)
        return 2;
    std::printf("%d themes\n", host.themes);
    dlclose(plugin);
}
