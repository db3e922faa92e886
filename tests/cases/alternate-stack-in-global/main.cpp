#include <csignal>
#include <cstdint>
#include <cstdio>

static char signal_stack[128 * 1024];
static volatile sig_atomic_t on_own_stack;

static void on_signal(int)
{
    char here;
    auto offset = reinterpret_cast<uintptr_t>(&here) - reinterpret_cast<uintptr_t>(signal_stack);
    if (offset < sizeof signal_stack)
        on_own_stack = on_own_stack + 1;
}

static void probe()
{
    raise(SIGUSR1);
    stack_t now;
    sigaltstack(nullptr, &now);
    std::printf("%d on the stack, which is %s\n", on_own_stack,
                now.ss_sp == signal_stack ? "ours" : "foreign");
}

struct Signals {
    Signals()
    {
        stack_t stack = {signal_stack, 0, sizeof signal_stack};
        sigaltstack(&stack, nullptr);
        struct sigaction action = {};
        action.sa_handler = on_signal;
        action.sa_flags = SA_ONSTACK;
        sigfillset(&action.sa_mask);
        sigaction(SIGUSR1, &action, nullptr);
        probe();
    }

    ~Signals() { probe(); }
} signals;

int main()
{
    probe();
}
