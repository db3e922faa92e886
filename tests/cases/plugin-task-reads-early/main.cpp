#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <semaphore.h>
#include <thread>
#include <unistd.h>

static sem_t posted, finished;
static void (*task)();

void run_on_pool(void (*function)())
{
    task = function;
    sem_post(&posted);
    sem_wait(&finished);
}

static bool is_asleep(int thread)
{
    char path[64], state = 0;
    std::snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    if (std::FILE *file = std::fopen(path, "r")) {
        if (std::fscanf(file, "%*s %*s %c", &state) != 1)
            state = 0;
        std::fclose(file);
    }
    return state == 'S';
}

int main()
{
    sem_init(&posted, 0, 0);
    sem_init(&finished, 0, 0);
    std::atomic<int> id{0};
    std::thread pool([&] {
        id = gettid();
        sem_wait(&posted);
        task();
        sem_post(&finished);
    });
    while (!is_asleep(id))
        std::this_thread::yield();
    if (!dlopen("libtasks.so", RTLD_NOW))
        _exit(2);
    pool.join();
}
