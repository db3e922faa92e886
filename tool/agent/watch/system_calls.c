/*
 * Most calls are made right here in the handler, under the program's own mask, so that signals,
 * restarts and cancellation work as they would have. Those that depend on the caller's stack are
 * sent back to be made in its own registers.
 *
 * Invariant: the call has the arguments, the mask and the memory that the program gave it.
 */
#include "system_calls.h"

#include "buffers.h"
#include "futex.h"
#include "lock.h"
#include "log.h"
#include "signals.h"
#include "threads.h"
#include "timeouts.h"
#include "watch.h"

#include <errno.h>
#include <linux/sched.h>
#include <sys/mman.h>

enum { DISPATCHED = 2 }; /* SYS_USER_DISPATCH, which only the kernel's own headers have */

struct probe native_probes[NATIVE_CALLS];

static void repeat_call(ucontext_t *context, uintptr_t instruction, long number)
{
    CONTEXT_PC(context) = instruction;
    CONTEXT_RESULT(context) = (uintptr_t)number;
}

/* ---- Calls in the program's own registers ---- */

static void after_native_call(const struct probe *probe, uint64_t registers[SNAPSHOT_REGISTERS])
{
    uint64_t mask = signals_block_all();
    struct thread *self = threads_self();
    if (registers[0] == 0 && !(self && threads_is_enlisted(self))) {
        /* A child has the mask that its parent really had. Only a thread joins the session. */
        mask |= probe->argument;
        mask = SYSTEM_CALL(gettid) != SYSTEM_CALL(getpid) ? threads_follow(mask) : mask;
    } else if (self) {
        pages_lock();
        pages_unpin(self->native_call_pin);
        pages_unlock();
    }
    signals_swap_mask(mask);
}

/* The caller holds pages_lock. */
static void call_natively(ucontext_t *context, long number, struct pin pin)
{
    struct thread *self = threads_self();
    size_t index = 0;
    while (index < NATIVE_CALLS && native_probes[index].resume_at &&
           native_probes[index].resume_at != CONTEXT_PC(context))
        index++;
    if (index == NATIVE_CALLS || !self) {
        pages_forget(0, UINTPTR_MAX);
        log_add(RECORD_BLIND, BLIND_STUCK_THREAD, 0, 0);
        CONTEXT_MASK(context) = threads_leave(CONTEXT_MASK(context));
        repeat_call(context, CONTEXT_PC(context) - SYSTEM_CALL_SIZE, number);
        return;
    }
    self->native_call_pin = pin;
    native_probes[index] = (struct probe){after_native_call, CONTEXT_PC(context), self->hidden};
    repeat_call(context, (uintptr_t)native_calls + index * NATIVE_CALL_SIZE, number);
}

static void set_signal_stack(ucontext_t *context, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    struct pin pin = pages_pin(0, UINTPTR_MAX);
    stack_t stack;
    if (read_memory(&stack, arguments[0], sizeof stack) == sizeof stack &&
        !(stack.ss_flags & SS_DISABLE))
        pages_leave_alone((uintptr_t)stack.ss_sp, (uintptr_t)stack.ss_sp + stack.ss_size);
    call_natively(context, SYS_sigaltstack, pin);
}

/* The lock is held across it, so that the child inherits no page in the middle of a move. */
static void fork_here(ucontext_t *context, long number,
                      const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    uint64_t mask = signals_reveal(CONTEXT_MASK(context));
    struct buffers buffers;
    buffers_open(&buffers, context, number, arguments);
    long result = gate_call(number, arguments, NULL);
    buffers_close(&buffers, context, result);
    if (result == 0) {
        pages_drop_pins();
        watch_forked();
    }
    CONTEXT_MASK(context) = result == 0 ? threads_follow(mask) : signals_conceal(mask);
    CONTEXT_RESULT(context) = (uintptr_t)result;
}

static void start_child(ucontext_t *context, long number,
                        const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    struct clone_args child = {0};
    if (number == SYS_clone3)
        read_memory(&child, pages_view(arguments[0]), CLONE_ARGS_SIZE_VER0);
    else if (number == SYS_clone)
        child = (struct clone_args){.flags = arguments[0], .stack = arguments[1]};
    else if (number == SYS_vfork)
        child.flags = CLONE_VM | CLONE_VFORK;

    if (!child.stack && !(child.flags & CLONE_VM)) {
        fork_here(context, number, arguments);
        return;
    }
    /* Another process is not enlisted, so it must find every page open for as long as it runs. */
    bool is_thread = child.flags & CLONE_THREAD;
    if (is_thread)
        pages_leave_alone(child.stack - !child.stack_size, child.stack + child.stack_size + PAGE);
    else if (child.flags & CLONE_VM && !(child.flags & CLONE_VFORK))
        pages_leave_alone(0, UINTPTR_MAX);
    call_natively(context, number, pages_pin(0, is_thread ? 0 : UINTPTR_MAX));
}

/* Of a handler that was already running when the session began. */
static void return_from_handler(ucontext_t *context)
{
    ucontext_t *interrupted = (ucontext_t *)CONTEXT_SP(context);
    (void)signals_reveal(0);
    CONTEXT_MASK(interrupted) = signals_conceal(CONTEXT_MASK(interrupted));
    CONTEXT_MASK(context) = UINT64_MAX;
    CONTEXT_PC(context) = (uintptr_t)signal_return;
}

/* ---- Calls in the handler ---- */

/* The program takes such pages into its own hands. */
static void forget_remapped(long number, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    bool remaps = number == SYS_mprotect || number == SYS_pkey_mprotect || number == SYS_munmap ||
                  number == SYS_mremap || number == SYS_madvise ||
                  (number == SYS_mmap && arguments[3] & MAP_FIXED);
    if (remaps)
        pages_leave_alone(arguments[0], arguments[0] + arguments[1]);
}

/* The kernel marks the robust mutexes that a thread dies holding. The list ends at its own head. */
static void forget_robust_mutexes(void)
{
    enum { MAX_HELD = 2048 }; /* as many as the kernel follows */
    uintptr_t head = 0;
    size_t size;
    SYSTEM_CALL(get_robust_list, 0, &head, &size);
    uintptr_t link = head;
    for (int count = 0; count < MAX_HELD && read_memory(&link, link, sizeof link) == sizeof link;
         count++) {
        link &= ~(uintptr_t)1;
        if (link == head)
            return;
        pages_leave_alone(link - sizeof(pthread_mutex_t), link + sizeof link);
    }
}

static long call_under_programs_mask(ucontext_t *context, long number,
                                     const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    if (number == SYS_exit)
        CONTEXT_MASK(context) = threads_leave(CONTEXT_MASK(context));
    uint64_t mask = signals_reveal(CONTEXT_MASK(context));
    long result = gate_call(number, arguments, &mask);
    CONTEXT_MASK(context) = signals_conceal(signals_reveal(signals_block_all()));
    return result;
}

/* The caller holds pages_lock, and gets it back. */
static long attempt(ucontext_t *context, long number, const uintptr_t given[SYSTEM_CALL_ARGUMENTS])
{
    uintptr_t arguments[SYSTEM_CALL_ARGUMENTS];
    memcpy(arguments, given, sizeof arguments);
    struct futex_sleep sleep;
    enum futex_plan plan = number == SYS_futex ? futex_prepare(arguments, &sleep) : FUTEX_AS_IT_IS;
    struct buffers buffers = {0};
    if (plan != FUTEX_CHANGED && !(number == SYS_futex && futex_needs_no_page(arguments)))
        buffers_open(&buffers, context, number, arguments);
    pages_unlock();

    long result = plan == FUTEX_CHANGED ? -EAGAIN
                  : number == SYS_rt_sigaction
                      ? signals_set_action(arguments)
                      : call_under_programs_mask(context, number, arguments);

    pages_lock();
    buffers_close(&buffers, context, result);
    if (number == SYS_futex)
        futex_finish(arguments);
    return result;
}

static void call_here(ucontext_t *context, long number, uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    forget_remapped(number, arguments);
    if (number == SYS_exit)
        forget_robust_mutexes();
    struct timeout timeout = timeout_of(number, arguments);
    long result = attempt(context, number, arguments);
    while (result == ABANDONED && timeout.argument >= 0) {
        timeout_shorten(&timeout, arguments);
        result = attempt(context, number, arguments);
    }
    if (result == ABANDONED)
        repeat_call(context, CONTEXT_PC(context) - SYSTEM_CALL_SIZE, number);
    else
        CONTEXT_RESULT(context) = (uintptr_t)result;
}

bool system_calls_on_dispatch(const siginfo_t *cause, ucontext_t *context)
{
    if (cause->si_code != DISPATCHED)
        return false;
    long number = cause->si_syscall;
    uintptr_t arguments[SYSTEM_CALL_ARGUMENTS];
    context_arguments(context, arguments);

    pages_lock();
    if (number == SYS_rt_sigreturn)
        return_from_handler(context);
    else if (number == SYS_sigaltstack)
        set_signal_stack(context, arguments);
    else if (number == SYS_clone || number == SYS_clone3 || number == SYS_fork ||
             number == SYS_vfork)
        start_child(context, number, arguments);
    else
        call_here(context, number, arguments);
    pages_unlock();
    return true;
}
