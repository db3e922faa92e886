#include <cstdio>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t bus = PTHREAD_MUTEX_INITIALIZER;
static sem_t probing;

static int probe_bus()
{
    pthread_mutex_lock(&bus);
    sem_post(&probing);
    sem_post(&probing);
    poll(nullptr, 0, 1200); // No device answers.
    pthread_mutex_unlock(&bus);
    return 1;
}

int device_count()
{
    static int count = probe_bus();
    return count;
}

static void *enumerate(void *)
{
    device_count();
    return nullptr;
}

static void *reset(void *)
{
    sem_wait(&probing);
    pthread_mutex_lock(&bus);
    pthread_mutex_unlock(&bus);
    return nullptr;
}

int main()
{
    sem_init(&probing, 0, 0);
    pthread_t prober, resetter;
    pthread_create(&prober, nullptr, enumerate, nullptr);
    pthread_create(&resetter, nullptr, reset, nullptr);
    sem_wait(&probing);
    std::printf("%d device(s)\n", device_count());
    pthread_join(prober, nullptr);
    pthread_join(resetter, nullptr);
}
