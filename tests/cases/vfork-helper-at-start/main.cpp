#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

char shell[] = "/bin/sh", option[] = "-c", script[] = "exit $CODE", code[] = "CODE=6";
char *arguments[] = {shell, option, script, nullptr};
char *variables[] = {code, nullptr};
static int status;

static int run_helper()
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execve(shell, arguments, variables);
        _exit(127);
    }
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

struct Mount {
    int result = run_helper();

    ~Mount()
    {
        code[5] = '7';
        std::printf("unmounted with %d\n", run_helper());
    }
} volume;

int main()
{
    std::printf("mounted with %d\n", volume.result);
}
