#include <pthread.h>
#include <semaphore.h>
#include <string>
#include <unistd.h>

static sem_t started;

static struct Worker {
    pthread_t thread;
    ~Worker()
    {
        pthread_cancel(thread);
        pthread_join(thread, nullptr);
    }
} worker;

std::string journal = "started";

struct Farewell {
    ~Farewell() { journal += '.'; }
};

static void *work(void *)
{
    Farewell farewell;
    sem_post(&started);
    for (;;)
        pause();
}

int main()
{
    sem_init(&started, 0, 0);
    pthread_create(&worker.thread, nullptr, work, nullptr);
    sem_wait(&started);
}
