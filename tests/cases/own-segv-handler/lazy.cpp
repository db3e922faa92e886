#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

static char *region;
volatile std::sig_atomic_t pages_committed;

static void commit(int, siginfo_t *info, void *)
{
    char *at = static_cast<char *>(info->si_addr);
    if (at < region || at >= region + 2 * 4096)
        _exit(70);
    mprotect(region + (at - region) / 4096 * 4096, 4096, PROT_READ | PROT_WRITE);
    pages_committed = pages_committed + 1;
}

void touch_page(int page)
{
    *static_cast<volatile char *>(region + page * 4096) = 1;
}

static struct LazyRegion {
    LazyRegion()
    {
        region = static_cast<char *>(
            mmap(nullptr, 2 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        struct sigaction action = {};
        action.sa_sigaction = commit;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, nullptr);
        touch_page(0);
    }
} lazy_region;
