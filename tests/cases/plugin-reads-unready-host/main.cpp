#include <cstdio>
#include <dlfcn.h>

static void *spell = dlopen("libspell.so", RTLD_NOW);

int main()
{
    if (!spell)
        return 2;
    std::printf("plugin saw level %d\n", *static_cast<int *>(dlsym(spell, "negotiated_level")));
}
