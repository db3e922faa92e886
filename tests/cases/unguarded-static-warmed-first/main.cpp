#include <cstdio>
#include <cstdlib>
#include <pthread.h>

static pthread_barrier_t together;

int tile_size()
{
    static int size = std::getenv("DEMO_SMALL") ? 16 : 64;
    return size;
}

static void *render(void *area)
{
    pthread_barrier_wait(&together);
    *static_cast<int *>(area) = tile_size() * tile_size();
    return nullptr;
}

int main()
{
    std::printf("tiles of %d\n", tile_size());
    pthread_barrier_init(&together, nullptr, 2);
    int areas[2] = {};
    pthread_t thread;
    pthread_create(&thread, nullptr, render, &areas[0]);
    render(&areas[1]);
    pthread_join(thread, nullptr);
    std::printf("area %d\n", areas[0] + areas[1]);
}
