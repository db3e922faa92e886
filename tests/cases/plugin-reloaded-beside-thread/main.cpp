#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

static std::atomic<bool> stop;
static std::atomic<long> ticks;

static void *tick(void *count)
{
    while (!stop) {
        ++ticks;
        ++*static_cast<long *>(count);
        sched_yield();
    }
    return nullptr;
}

int main()
{
    long counted = 0;
    pthread_t thread;
    pthread_create(&thread, nullptr, tick, &counted);
    while (ticks == 0)
        sched_yield();
    for (int round = 0; round < 5; ++round) {
        void *plugin = dlopen("libcodec.so", RTLD_NOW);
        if (!plugin)
            std::exit(2);
        std::printf("frame %d\n", reinterpret_cast<int (*)()>(dlsym(plugin, "decode"))());
        dlclose(plugin);
    }
    stop = true;
    pthread_join(thread, nullptr);
    std::printf("%ld ticks lost\n", counted - ticks);
}
