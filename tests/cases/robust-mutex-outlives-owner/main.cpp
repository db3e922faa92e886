#include <cerrno>
#include <cstdio>
#include <pthread.h>

static pthread_mutex_t lock;

static void *die_holding(void *)
{
    pthread_mutex_lock(&lock);
    return nullptr;
}

static bool inherit()
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &attributes);
    pthread_t thread;
    pthread_create(&thread, nullptr, die_holding, nullptr);
    pthread_join(thread, nullptr);
    return pthread_mutex_trylock(&lock) == EOWNERDEAD;
}

bool inherited = inherit();

int main()
{
    std::printf("inherited %d\n", inherited);
}
