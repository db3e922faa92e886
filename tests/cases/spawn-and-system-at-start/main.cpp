#include <cstdio>
#include <cstdlib>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

char shell[] = "/bin/sh", option[] = "-c", script[] = "echo helper; exit 4";
char *arguments[] = {shell, option, script, nullptr};
static pid_t child;
static int status;

static void run_helpers()
{
    std::fflush(stdout);
    if (posix_spawn(&child, shell, nullptr, nullptr, arguments, environ) == 0)
        waitpid(child, &status, 0);
    int second = std::system(script); // NOLINT(cert-env33-c)
    std::printf("statuses %d and %d\n", WEXITSTATUS(status), WEXITSTATUS(second));
}

struct Hooks {
    Hooks() { run_helpers(); }

    ~Hooks() { run_helpers(); }
} hooks;

int main()
{
    std::puts("running");
}
