#include <csignal>
#include <cstdio>
#include <unistd.h>

static volatile sig_atomic_t reloads, from_self;
static sigset_t waiting;

static void on_reload(int, siginfo_t *info, void *)
{
    reloads = reloads + 1;
    from_self = info->si_pid == getpid();
}

static void reload()
{
    kill(getpid(), SIGHUP);
    sigsuspend(&waiting);
    std::printf("reload %d, own %d\n", reloads, from_self);
}

struct Daemon {
    Daemon()
    {
        struct sigaction action = {};
        action.sa_sigaction = on_reload;
        action.sa_flags = SA_SIGINFO;
        sigfillset(&action.sa_mask);
        sigaction(SIGHUP, &action, nullptr);
        sigfillset(&waiting);
        sigprocmask(SIG_SETMASK, &waiting, nullptr);
        sigdelset(&waiting, SIGHUP);
        reload();
    }

    ~Daemon() { reload(); }
} service;

int main()
{
    reload();
}
