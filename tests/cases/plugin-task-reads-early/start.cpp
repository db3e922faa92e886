#include <cstdio>

void run_on_pool(void (*function)());
extern int batch_size;

static struct Start {
    Start()
    {
        run_on_pool([] { std::printf("batches of %d\n", batch_size); });
    }
} start;
