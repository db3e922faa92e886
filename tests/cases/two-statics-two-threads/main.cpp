#include <cstdio>
#include <pthread.h>

static pthread_barrier_t both_started;

struct Fonts {
    int size;
    Fonts();
};

struct Styles {
    int size;
    Styles();
};

Fonts &fonts()
{
    static Fonts cache;
    return cache;
}

Styles &styles()
{
    static Styles sheet;
    return sheet;
}

Fonts::Fonts()
{
    pthread_barrier_wait(&both_started);
    size = styles().size + 1;
}

Styles::Styles()
{
    pthread_barrier_wait(&both_started);
    size = fonts().size + 1;
}

static void *load_styles(void *)
{
    return &styles();
}

int main()
{
    pthread_barrier_init(&both_started, nullptr, 2);
    pthread_t thread;
    pthread_create(&thread, nullptr, load_styles, nullptr);
    std::printf("size %d\n", fonts().size);
    pthread_join(thread, nullptr);
}
