#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void configure_resolver(int (*source)());
int resolver_port();

static sem_t reading, forked;

static int read_port()
{
    sem_post(&reading);
    sem_wait(&forked);
    return 53;
}

static void *warm_up(void *)
{
    resolver_port();
    return nullptr;
}

int main()
{
    sem_init(&reading, 0, 0);
    sem_init(&forked, 0, 0);
    configure_resolver(read_port);
    pthread_t thread;
    pthread_create(&thread, nullptr, warm_up, nullptr);
    sem_wait(&reading);

    pid_t child = fork();
    sem_post(&forked);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // Never outlive the parent.
        _exit(resolver_port() == 53 ? 0 : 1);
    }
    pthread_join(thread, nullptr);
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("child status %d\n", status);
}
