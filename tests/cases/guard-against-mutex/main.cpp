#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t catalog_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t loading;

struct Schema {
    int version;

    Schema()
    {
        sem_post(&loading);
        pthread_mutex_lock(&catalog_lock);
        version = 3;
        pthread_mutex_unlock(&catalog_lock);
    }
};

Schema &schema()
{
    static Schema current;
    return current;
}

static void *warm_up(void *)
{
    return &schema();
}

int main()
{
    sem_init(&loading, 0, 0);
    pthread_mutex_lock(&catalog_lock);
    pthread_t thread;
    pthread_create(&thread, nullptr, warm_up, nullptr);
    sem_wait(&loading);
    std::printf("version %d\n", schema().version);
    pthread_mutex_unlock(&catalog_lock);
    pthread_join(thread, nullptr);
}
