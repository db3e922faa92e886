#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static volatile sig_atomic_t alarms;
static stack_t stack = {nullptr, 0, 8192};

static void on_signal(int)
{
    alarms = alarms + int(write(STDOUT_FILENO, "!", 1));
}

static int ring()
{
    stack.ss_sp = std::malloc(stack.ss_size);
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK;
    if (write(STDOUT_FILENO, "?", 1) == 1 && sigaltstack(&stack, nullptr) == 0 &&
        sigaction(SIGUSR1, &action, nullptr) == 0)
        raise(SIGUSR1);
    return alarms;
}

int rung = ring();

int main()
{
    std::printf(" %d\n", rung);
}
