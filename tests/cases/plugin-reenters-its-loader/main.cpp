#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

struct Backends {
    int count = 0;

    Backends()
    {
        if (!dlopen("libgpu.so", RTLD_NOW))
            std::exit(2);
    }
};

Backends &backends()
{
    static Backends loaded;
    return loaded;
}

int add_backend()
{
    return ++backends().count;
}

int main()
{
    std::printf("%d backend(s)\n", backends().count);
}
