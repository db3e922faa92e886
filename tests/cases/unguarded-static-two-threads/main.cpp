#include <atomic>
#include <cstdio>
#include <pthread.h>

static pthread_barrier_t both_inside;
static std::atomic<int> constructions{0};

struct Palette {
    int serial;
    Palette()
    {
        pthread_barrier_wait(&both_inside);
        serial = ++constructions;
    }
    ~Palette() { std::puts("palette destroyed"); }
};

Palette &palette()
{
    static Palette colours;
    return colours;
}

static void *paint(void *)
{
    return &palette();
}

int main()
{
    pthread_barrier_init(&both_inside, nullptr, 2);
    pthread_t threads[2];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, paint, nullptr);
    for (pthread_t &thread : threads)
        pthread_join(thread, nullptr);
    std::printf("constructed %d time(s)\n", constructions.load());
}
