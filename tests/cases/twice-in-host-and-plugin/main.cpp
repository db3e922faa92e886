#include <cstdio>
#include <dlfcn.h>

int remember_unit();

int main()
{
    remember_unit();
    void *plugin = dlopen("libconvert.so", RTLD_NOW);
    if (!plugin)
        return 2;
    std::printf("entry %d\n", reinterpret_cast<int (*)()>(dlsym(plugin, "convert"))());
}
