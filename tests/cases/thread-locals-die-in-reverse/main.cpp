#include <cstdio>
#include <pthread.h>

struct FreeList {
    int count = 0;

    ~FreeList() { std::printf("released %d block(s)\n", count); }
};

FreeList &free_list()
{
    thread_local FreeList blocks;
    return blocks;
}

struct Lease {
    bool held = false;

    ~Lease()
    {
        if (held)
            std::printf("returned block %d\n", ++free_list().count);
    }
};

static void *work(void *)
{
    thread_local Lease lease;
    lease.held = true;
    ++free_list().count;
    return nullptr;
}

int main()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
}
