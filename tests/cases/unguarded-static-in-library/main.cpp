#include "glyphs.h"

#include <atomic>
#include <cstdio>
#include <pthread.h>
#include <semaphore.h>

static sem_t first_inside, second_done;
static std::atomic<int> loads;

static int load_font()
{
    if (++loads == 1) {
        sem_post(&first_inside);
        sem_wait(&second_done);
    }
    return 95;
}

static void *preload(void *)
{
    return &Glyphs::get();
}

int main()
{
    sem_init(&first_inside, 0, 0);
    sem_init(&second_done, 0, 0);
    font_loader = load_font;
    pthread_t thread;
    pthread_create(&thread, nullptr, preload, nullptr);
    sem_wait(&first_inside);
    int count = Glyphs::get().count;
    sem_post(&second_done);
    pthread_join(thread, nullptr);
    std::printf("%d glyphs, %d load(s)\n", count, loads.load());
}
