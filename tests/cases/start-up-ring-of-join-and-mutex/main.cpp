#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <semaphore.h>

static std::mutex disk;
static sem_t disk_held, loading;

static void *read_roots(void *count)
{
    std::lock_guard<std::mutex> hold(disk);
    *static_cast<int *>(count) = 12;
    return nullptr;
}

static int load_roots()
{
    sem_post(&loading);
    int count = 0;
    pthread_t reader;
    pthread_create(&reader, nullptr, read_roots, &count);
    pthread_join(reader, nullptr);
    return count;
}

int trust_store()
{
    static int roots = load_roots();
    return roots;
}

static void *verify_cache(void *)
{
    std::lock_guard<std::mutex> hold(disk);
    sem_post(&disk_held);
    sem_wait(&loading);
    trust_store();
    return nullptr;
}

static int start()
{
    sem_init(&disk_held, 0, 0);
    sem_init(&loading, 0, 0);
    pthread_t verifier;
    pthread_create(&verifier, nullptr, verify_cache, nullptr);
    sem_wait(&disk_held);
    int roots = trust_store();
    pthread_join(verifier, nullptr);
    return roots;
}

static int root_count = start();

int main()
{
    std::printf("%d roots\n", root_count);
}
