#include <cstdlib>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

int main()
{
    void *plugin = dlopen("libone.so", RTLD_NOW);
    if (!fork()) {
        dlclose(plugin);
        dlclose(dlopen("libtwo.so", RTLD_NOW));
        dlopen("libone.so", RTLD_NOW);
        exit(0);
    }
    wait(nullptr);
}
