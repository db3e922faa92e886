#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

extern int worker_count;

static struct Helper {
    Helper()
    {
        if (fork() == 0)
            _exit(worker_count);
        wait(nullptr);
    }
} helper;

int main()
{
    std::puts("done");
}
