#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static char command[32];
static int ends[2];
static long length;
static sem_t listening;

static void *await_command(void *)
{
    sem_post(&listening);
    length = read(ends[0], command, sizeof command - 1);
    return nullptr;
}

struct Control {
    pthread_t thread;

    Control()
    {
        if (pipe(ends) != 0)
            std::exit(2);
        sem_init(&listening, 0, 0);
        pthread_create(&thread, nullptr, await_command, nullptr);
        sem_wait(&listening);
    }

    ~Control()
    {
        if (write(ends[1], "quit", 4) == 4)
            pthread_join(thread, nullptr);
        std::printf("%ld bytes: %s\n", length, command);
    }
} control;

int main()
{
    std::puts("running");
}
