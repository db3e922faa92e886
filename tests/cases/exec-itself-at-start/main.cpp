#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static char path[4096];
char *arguments[] = {path, nullptr};

static const char *relaunch()
{
    if (const char *mode = std::getenv("DEMO_RELAUNCHED"))
        return mode;
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        std::exit(2);
    setenv("DEMO_RELAUNCHED", "tuned", 1);
    execv(path, arguments);
    return "failed";
}

static const char *mode = relaunch();

int main()
{
    std::printf("mode %s\n", mode);
}
