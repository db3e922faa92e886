#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

int quota_left();

static int generation;

static bool supervise()
{
    pid_t child = fork();
    if (child == 0) {
        ++generation;
        return false;
    }
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("worker status %d\n", status);
    return true;
}

static bool supervisor = supervise();

int main()
{
    std::printf("%s: generation %d, quota %d\n", supervisor ? "supervisor" : "worker", generation,
                quota_left());
}
