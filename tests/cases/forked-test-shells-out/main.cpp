#include <cstdio>
#include <spawn.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

extern std::string title;
static bool is_child;

static struct Farewell {
    ~Farewell()
    {
        if (is_child)
            std::printf("%zu\n", title.size());
    }
} farewell;

std::string title = "tests";

int main()
{
    is_child = fork() == 0;
    char name[] = "true";
    char *arguments[] = {name, nullptr};
    pid_t helper;
    if (is_child && posix_spawnp(&helper, name, nullptr, nullptr, arguments, environ) != 0)
        _exit(2);
    wait(nullptr);
}
