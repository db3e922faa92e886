#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

static sem_t table_started, loader_held;

struct DriverTable {
    int count;
    DriverTable()
    {
        sem_post(&table_started);
        sem_wait(&loader_held);
        count = dlopen("libdriver.so", RTLD_NOW) ? 1 : 0;
    }
};

DriverTable &drivers()
{
    static DriverTable table;
    return table;
}

void client_is_loading()
{
    sem_post(&loader_held);
}
int driver_count()
{
    return drivers().count;
}

static void *probe(void *)
{
    return &drivers();
}

int main()
{
    sem_init(&table_started, 0, 0);
    sem_init(&loader_held, 0, 0);
    pthread_t thread;
    pthread_create(&thread, nullptr, probe, nullptr);
    sem_wait(&table_started);
    if (!dlopen("libclient.so", RTLD_NOW)) {
        std::fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    pthread_join(thread, nullptr);
    std::printf("%d driver(s)\n", driver_count());
}
