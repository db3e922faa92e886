#include <csignal>
#include <cstdio>
#include <cstdlib>

static const int watched[] = {SIGSEGV, SIGBUS, SIGTRAP, SIGSYS, SIGILL};
static struct sigaction seen;
static sigset_t mask;

static void on_crash(int)
{
    std::_Exit(3);
}

static void describe(const char *when)
{
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    std::printf("%s:", when);
    for (int number : watched) {
        sigaction(number, nullptr, &seen);
        const char *handler = seen.sa_handler == SIG_DFL ? "-" : "?";
        std::printf(" %s%d%d", seen.sa_handler == on_crash ? "h" : handler,
                    (seen.sa_flags & SA_NODEFER) != 0, sigismember(&mask, number));
    }
    std::puts("");
}

struct CrashGuard {
    CrashGuard()
    {
        describe("before");
        struct sigaction action = {};
        action.sa_handler = on_crash;
        action.sa_flags = SA_NODEFER;
        for (int number : watched) {
            sigaction(number, &action, nullptr);
            sigaddset(&mask, number);
        }
        sigprocmask(SIG_SETMASK, &mask, nullptr);
        describe("installed");
    }

    ~CrashGuard() { describe("exit"); }
} crash_guard;

int main()
{
    describe("main");
}
