#include <cstdio>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t *gate;

static int ticket()
{
    static int number = pthread_mutex_lock(gate) + 7;
    return number;
}

int main()
{
    gate = static_cast<pthread_mutex_t *>(mmap(nullptr, sizeof(pthread_mutex_t),
                                               PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                                               -1, 0));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(gate, &attributes);
    pthread_mutex_lock(gate);
    if (fork() == 0)
        _exit(ticket());
    usleep(300000); // The wait is meant to be long.
    pthread_mutex_unlock(gate);
    int status = 0;
    wait(&status);
    std::printf("status %d\n", status);
}
