#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

extern "C" {
extern sem_t started, events;
extern int cleaned;
void *watch(void *);
}

struct Watcher {
    pthread_t thread;

    Watcher()
    {
        sem_init(&started, 0, 0);
        sem_init(&events, 0, 0);
        pthread_create(&thread, nullptr, watch, nullptr);
        sem_wait(&started);
    }

    ~Watcher()
    {
        void *result = nullptr;
        pthread_cancel(thread);
        pthread_join(thread, &result);
        std::printf("cancelled %d, cleaned %d\n", result == PTHREAD_CANCELED, cleaned);
    }
} watcher;

int main()
{
    std::puts("watching");
}
