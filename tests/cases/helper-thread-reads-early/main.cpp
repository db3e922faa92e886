#include <cstdio>
#include <pthread.h>

extern long batch_rows;

struct Prefetcher {
    long rows = -1;

    Prefetcher()
    {
        pthread_t thread;
        pthread_create(&thread, nullptr, run, this);
        pthread_join(thread, nullptr);
    }

    static void *run(void *self)
    {
        static_cast<Prefetcher *>(self)->rows = batch_rows;
        return nullptr;
    }
} prefetcher;

int main()
{
    std::printf("prefetched %ld of %ld rows\n", prefetcher.rows, batch_rows);
}
