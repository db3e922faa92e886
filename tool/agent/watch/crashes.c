#include "crashes.h"

#include "accesses.h"
#include "log.h"
#include "translate/signals.h"

/* Relaxed: a program that changes an action on one thread while it unloads on another gets either.
 */
static bool is_awaited;
static struct kernel_action default_action;

/* The action has been reset, so the instruction faults again when this returns, and that kills. */
static void on_crash(int signal, siginfo_t *cause, void *context)
{
    struct registers registers;
    bool wrote;
    cpu_read_context(context, &registers, &wrote);
    if (cause->si_code <= 0)
        SYSTEM_CALL(tgkill, SYSTEM_CALL(getpid), SYSTEM_CALL(gettid), signal);
    else if (cause->si_code != SI_KERNEL)
        record_snapshot(NULL, RECORD_ACCESS, ACCESS_FATAL | (wrote ? ACCESS_WRITE : 0),
                        (uintptr_t)cause->si_addr, &registers);
}

static bool current_handler_is(uintptr_t handler, struct kernel_action *action)
{
    return SYSTEM_CALL(rt_sigaction, SIGSEGV, 0, action, sizeof action->mask) == 0 &&
           signals_unwrap(action->handler) == handler;
}

void crashes_stand_in(void)
{
    struct kernel_action current = {0}, ours = cpu_action_for(signals_wrap((uintptr_t)on_crash));
    if (!current_handler_is((uintptr_t)SIG_DFL, &current))
        return;
    default_action = current;
    SYSTEM_CALL(rt_sigaction, SIGSEGV, &ours, 0, sizeof ours.mask);
}

void crashes_await(void)
{
    if (!__atomic_exchange_n(&is_awaited, true, __ATOMIC_RELAXED))
        crashes_stand_in();
}

bool crashes_stand_down(int signal)
{
    struct kernel_action current = {0};
    if (signal != SIGSEGV || !__atomic_load_n(&is_awaited, __ATOMIC_RELAXED))
        return false;
    if (current_handler_is((uintptr_t)on_crash, &current))
        SYSTEM_CALL(rt_sigaction, SIGSEGV, &default_action, 0, sizeof current.mask);
    return true;
}
