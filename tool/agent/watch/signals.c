#include "signals.h"

#include "faults.h"
#include "lock.h"
#include "system_calls.h"
#include "threads.h"

#include <errno.h>

enum { LAST_SIGNAL = 64, KERNEL_SA_RESTORER = 0x04000000 };

typedef void handler_function(int signal, siginfo_t *cause, void *context);

/* As the kernel has it. */
struct action {
    handler_function *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct action programs[LAST_SIGNAL + 1]; /* guarded by pages_lock */

static handler_function on_agent_signal, on_program_signal;

/* ---- Masks ---- */

uint64_t signals_swap_mask(uint64_t mask)
{
    uint64_t old = 0;
    SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

static void send_to_self(int signal)
{
    SYSTEM_CALL(tgkill, SYSTEM_CALL(getpid), SYSTEM_CALL(gettid), signal);
}

uint64_t signals_reveal(uint64_t real_mask)
{
    struct thread *self = threads_self();
    if (!self)
        return real_mask;
    /* Those that came while only the program had them blocked are pending for real again. */
    for (; self->postponed; self->postponed &= self->postponed - 1)
        send_to_self(__builtin_ctzll(self->postponed) + 1);
    uint64_t hidden = self->hidden;
    self->hidden = 0;
    return real_mask | hidden;
}

uint64_t signals_conceal(uint64_t program_mask)
{
    struct thread *self = threads_self();
    if (!self || !threads_is_enlisted(self))
        return program_mask;
    self->hidden = program_mask & AGENT_SIGNALS;
    return program_mask & ~AGENT_SIGNALS;
}

/* ---- Actions ---- */

static bool is_agents(int signal)
{
    return SIGNAL_BIT(signal) & (AGENT_SIGNALS | SIGNAL_BIT(SIGPOKE));
}

static bool is_function(const struct action *action)
{
    return (uintptr_t)action->handler > (uintptr_t)SIG_IGN;
}

static long swap_action(int signal, const struct action *action, struct action *old)
{
    return SYSTEM_CALL(rt_sigaction, signal, action, old, sizeof(uint64_t));
}

/* Installs the agent's stand-in for `action`. */
static long cover(int signal, const struct action *action)
{
    struct action cover = *action;
    if (is_agents(signal)) {
        uint64_t stack = signal == SIGPOKE ? SA_ONSTACK : action->flags & SA_ONSTACK;
        cover = (struct action){on_agent_signal, stack | SA_RESTART, NULL, UINT64_MAX};
    } else if (is_function(action)) {
        cover.handler = on_program_signal;
    }
    if (is_function(&cover)) {
        cover.flags |= SA_SIGINFO | KERNEL_SA_RESTORER;
        cover.restorer = signal_return;
    }
    long result = swap_action(signal, &cover, NULL);
    if (result == 0)
        programs[signal] = *action;
    return result;
}

static struct action programs_action(int signal)
{
    struct action current = {0};
    swap_action(signal, NULL, &current);
    if (current.restorer != signal_return)
        return current;
    if (!is_function(&current)) /* SA_RESETHAND has struck */
        programs[signal].handler = current.handler;
    return programs[signal];
}

void signals_take(void)
{
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        struct action action = programs_action(signal);
        if (is_agents(signal) || is_function(&action))
            cover(signal, &action);
    }
}

void signals_give_back(uint64_t kept)
{
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        struct action action = programs_action(signal);
        /* Setting an ignored signal's action again would throw a pending one away. */
        if (!(kept & SIGNAL_BIT(signal)) && (is_agents(signal) || is_function(&action)))
            swap_action(signal, &action, NULL);
    }
}

void signals_await_crash(bool awaits)
{
    struct action action = programs_action(SIGSEGV);
    if (awaits && !action.handler)
        cover(SIGSEGV, &action);
    else if (!awaits)
        swap_action(SIGSEGV, &action, NULL);
}

bool signals_is_default(int signal)
{
    return !programs[signal].handler;
}

long signals_set_action(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    int signal = (int)arguments[0];
    struct action action;
    if (signal < 1 || signal > LAST_SIGNAL || arguments[3] != sizeof(uint64_t))
        return -EINVAL;
    if (arguments[1] && read_memory(&action, arguments[1], sizeof action) != sizeof action)
        return -EFAULT;
    action.mask = arguments[1] ? action.mask & ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)) : 0;

    pages_lock();
    struct action old = programs_action(signal);
    long result = arguments[1] ? cover(signal, &action) : 0;
    pages_unlock();
    return result == 0 && arguments[2] && !write_memory(arguments[2], &old, sizeof old) ? -EFAULT
                                                                                        : result;
}

/* ---- Delivery ---- */

static struct action take_action_for_delivery(int signal)
{
    pages_lock();
    struct action action = programs[signal];
    if (is_agents(signal) && action.flags & SA_RESETHAND)
        programs[signal].handler = NULL;
    pages_unlock();
    return action;
}

/* The agent's signals would put frames of some kilobytes on it too. */
static bool is_on_small_stack(void)
{
    enum { ROOMY = 32 * 1024 };
    stack_t stack = {0};
    SYSTEM_CALL(sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK && stack.ss_size < ROOMY;
}

/* `mask` is the one that the program expects its handler to run under. */
static void run_handler(const struct action *action, uint64_t mask, siginfo_t *cause,
                        ucontext_t *context)
{
    const struct thread *self = threads_self();
    bool steps_out = self && threads_is_enlisted(self) && is_on_small_stack();
    struct pin pin = {0};
    if (steps_out) {
        pages_lock();
        pin = pages_pin(0, UINTPTR_MAX);
        pages_unlock();
        (void)threads_leave(0);
    }
    signals_swap_mask(signals_conceal(mask));
    action->handler(cause->si_signo, cause, context);
    (void)signals_reveal(signals_block_all());
    if (steps_out) {
        (void)threads_follow(0);
        pages_lock();
        pages_unpin(pin);
        pages_unlock();
    }
}

static void on_program_signal(int signal, siginfo_t *cause, void *argument)
{
    ucontext_t *context = argument;
    uint64_t kernels_mask = signals_block_all();
    uint64_t hidden = signals_reveal(0);
    struct action action = take_action_for_delivery(signal);
    CONTEXT_MASK(context) |= hidden;
    if (is_function(&action))
        run_handler(&action, kernels_mask | hidden, cause, context);
    CONTEXT_MASK(context) = signals_conceal(CONTEXT_MASK(context));
}

/* Does what the kernel would have done, had the agent not been there. */
static void pass_on(int signal, siginfo_t *cause, ucontext_t *context)
{
    struct thread *self = threads_self();
    bool forced = cause->si_code > 0;
    bool blocked = self && self->hidden & SIGNAL_BIT(signal);
    if (blocked && !forced) {
        self->postponed |= SIGNAL_BIT(signal);
        return;
    }
    struct action action = take_action_for_delivery(signal);
    if (is_function(&action) && !blocked) {
        uint64_t own = action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal);
        CONTEXT_MASK(context) = signals_reveal(CONTEXT_MASK(context));
        run_handler(&action, CONTEXT_MASK(context) | action.mask | own, cause, context);
        CONTEXT_MASK(context) = signals_conceal(CONTEXT_MASK(context));
    } else if (forced || !action.handler) {
        swap_action(signal, &(struct action){0}, NULL);
        if (signal != SIGSEGV || !forced) /* a fault comes again by itself, with its address */
            send_to_self(signal);
    }
}

static void on_agent_signal(int signal, siginfo_t *cause, void *context)
{
    bool handled = signal == SIGSEGV   ? faults_on_fault(cause, context)
                   : signal == SIGTRAP ? cause->si_code == TRAP_TRACE && faults_on_trap(context)
                   : signal == SIGSYS  ? system_calls_on_dispatch(cause, context)
                                       : threads_on_poke(cause, context);
    if (!handled)
        pass_on(signal, cause, context);
}
