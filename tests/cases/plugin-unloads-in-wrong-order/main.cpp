#include <cstdio>
#include <dlfcn.h>

int main()
{
    void *plugin = dlopen("libmidi.so", RTLD_NOW);
    if (!plugin)
        return 2;
    reinterpret_cast<void (*)()>(dlsym(plugin, "connect_port"))();
    dlclose(plugin);
    std::puts("unloaded");
}
