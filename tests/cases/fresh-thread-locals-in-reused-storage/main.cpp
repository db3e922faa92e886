#include <cstdio>
#include <cstdlib>
#include <pthread.h>

static int total;

struct Tally {
    int count;

    Tally() : count(std::getenv("DEMO_FROM_ONE") ? 1 : 0) {}

    ~Tally() { total += count; }
};

thread_local Tally tally;

static void *work(void *)
{
    tally.count += 5;
    return nullptr;
}

static void run_job()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
}

struct Jobs {
    Jobs() { run_job(); }

    ~Jobs()
    {
        run_job();
        std::printf("total %d\n", total);
    }
} jobs;

int main()
{
    run_job();
    run_job();
}
