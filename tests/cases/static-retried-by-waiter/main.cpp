#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

static sem_t trying, other_ready;
static int attempts;

struct Connection {
    int attempt;

    Connection() : attempt(++attempts)
    {
        if (attempt == 1) {
            sem_post(&trying);
            sem_wait(&other_ready);
            throw 1;
        }
    }

    ~Connection() { std::printf("closing attempt %d\n", attempt); }
};

Connection &database()
{
    static Connection connection;
    return connection;
}

static void *connect_early(void *)
{
    try {
        return &database();
    } catch (int) {
        return nullptr;
    }
}

int main()
{
    sem_init(&trying, 0, 0);
    sem_init(&other_ready, 0, 0);
    pthread_t thread;
    pthread_create(&thread, nullptr, connect_early, nullptr);
    sem_wait(&trying);
    sem_post(&other_ready);
    try {
        std::printf("connected on attempt %d\n", database().attempt);
    } catch (int) {
        return 2;
    }
    pthread_join(thread, nullptr);
}
