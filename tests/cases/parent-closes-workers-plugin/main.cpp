#include <cstdlib>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

int main()
{
    void *plugin = dlopen("libjob.so", RTLD_NOW);
    auto run = (void (*)())dlsym(plugin, "run");
    int closed[2];
    pipe(closed);
    char signal;
    if (!fork()) {
        read(closed[0], &signal, 1);
        run();
        exit(0);
    }
    dlclose(plugin);
    write(closed[1], "", 1);
    wait(nullptr);
}
