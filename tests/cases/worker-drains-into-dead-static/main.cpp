#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

struct Meter {
    long jobs = 0;

    ~Meter() { std::printf("meter read %ld\n", jobs); }
};

Meter &meter()
{
    static Meter instance;
    return instance;
}

struct Pool {
    sem_t stop;
    pthread_t worker;

    Pool()
    {
        sem_init(&stop, 0, 0);
        pthread_create(&worker, nullptr, run, this);
    }

    ~Pool()
    {
        sem_post(&stop);
        pthread_join(worker, nullptr);
    }

    static void *run(void *self)
    {
        sem_wait(&static_cast<Pool *>(self)->stop);
        std::printf("drained job %ld\n", ++meter().jobs);
        return nullptr;
    }
} pool;

int main()
{
    ++meter().jobs;
}
