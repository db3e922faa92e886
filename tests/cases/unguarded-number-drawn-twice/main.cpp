#include <atomic>
#include <cstdio>
#include <pthread.h>

static pthread_barrier_t both_inside;
static std::atomic<int> drawn{0};

static int draw_id()
{
    pthread_barrier_wait(&both_inside);
    return ++drawn;
}

int run_id()
{
    static int id = draw_id();
    return id;
}

static void *work(void *result)
{
    *static_cast<int *>(result) = run_id();
    return nullptr;
}

int main()
{
    pthread_barrier_init(&both_inside, nullptr, 2);
    int theirs = 0, ours = 0;
    pthread_t thread;
    pthread_create(&thread, nullptr, work, &theirs);
    work(&ours);
    pthread_join(thread, nullptr);
    std::printf("%d id(s) drawn\n", drawn.load());
}
