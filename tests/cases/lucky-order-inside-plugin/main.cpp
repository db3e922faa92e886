#include <cstdio>
#include <dlfcn.h>

int main()
{
    void *plugin = dlopen("libprint.so", RTLD_NOW);
    if (!plugin)
        return 2;
    std::printf("text height %d\n", *static_cast<int *>(dlsym(plugin, "text_height")));
}
