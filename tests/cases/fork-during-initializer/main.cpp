#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t loading, forked;

struct Rules {
    int offset;
    Rules()
    {
        sem_post(&loading);
        sem_wait(&forked);
        offset = 60;
    }
};

Rules &zone_rules()
{
    static Rules rules;
    return rules;
}

static void *preload(void *)
{
    return &zone_rules();
}

int main()
{
    sem_init(&loading, 0, 0);
    sem_init(&forked, 0, 0);
    pthread_t thread;
    pthread_create(&thread, nullptr, preload, nullptr);
    sem_wait(&loading);

    pid_t child = fork();
    sem_post(&forked);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // Never outlive the parent.
        _exit(zone_rules().offset == 60 ? 0 : 1);
    }
    pthread_join(thread, nullptr);
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("child status %d\n", status);
}
