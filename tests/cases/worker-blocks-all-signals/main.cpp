#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

static sem_t asked, answered;
static int served;
static bool stopping;

static void *serve(void *)
{
    while (sem_wait(&asked) == 0 && !stopping) {
        ++served;
        sem_post(&answered);
    }
    return nullptr;
}

static void ask()
{
    sem_post(&asked);
    sem_wait(&answered);
    std::printf("served %d\n", served);
}

struct Service {
    pthread_t thread;

    Service()
    {
        sem_init(&asked, 0, 0);
        sem_init(&answered, 0, 0);
        sigset_t all, old;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &old);
        pthread_create(&thread, nullptr, serve, nullptr);
        pthread_sigmask(SIG_SETMASK, &old, nullptr);
        ask();
    }

    ~Service()
    {
        ask();
        stopping = true;
        sem_post(&asked);
        pthread_join(thread, nullptr);
    }
} service;

int main()
{
    ask();
}
