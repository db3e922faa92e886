#include <cstdio>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

int main()
{
    void *plugin = dlopen("libshape.so", RTLD_NOW);
    auto kept = ((std::vector<int> * (*)()) dlsym(plugin, "get"))();
    if (!fork()) {
        dlclose(plugin);
        return static_cast<int>(kept->size());
    }
    wait(nullptr);
}
