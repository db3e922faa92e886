#include "translate/signals.h"

uintptr_t signals_handlers[SIGNAL_STUBS];
const struct probe *signals_probe;
bool signals_can_block = true;

uintptr_t signals_wrap(uintptr_t handler)
{
    if (handler == (uintptr_t)SIG_DFL || handler == (uintptr_t)SIG_IGN ||
        handler == (uintptr_t)SIG_ERR || signals_unwrap(handler) != handler)
        return handler;
    /* An entry never changes, so a stub that the program has saved stays good. Relaxed: the system
     * call that installs the stub comes after. */
    for (size_t index = 0; index < SIGNAL_STUBS; index++) {
        uintptr_t seen = 0;
        if (__atomic_compare_exchange_n(&signals_handlers[index], &seen, handler, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            seen == handler)
            return (uintptr_t)cpu_signal_stubs[index];
    }
    return handler;
}

uintptr_t signals_unwrap(uintptr_t stub)
{
    uintptr_t offset = stub - (uintptr_t)cpu_signal_stubs;
    return offset < sizeof cpu_signal_stubs
               ? __atomic_load_n(&signals_handlers[offset / SIGNAL_STUB_SIZE], __ATOMIC_RELAXED)
               : stub;
}

void signals_wrap_current(int signal)
{
    struct kernel_action action = {0}, replaced = {0};
    if (SYSTEM_CALL(rt_sigaction, signal, 0, &action, sizeof action.mask) != 0)
        return;
    uintptr_t expected = action.handler;
    action.handler = signals_wrap(expected);
    /* If another thread has set one in between, that one is put back. */
    if (action.handler != expected &&
        SYSTEM_CALL(rt_sigaction, signal, &action, &replaced, sizeof action.mask) == 0 &&
        replaced.handler != expected)
        SYSTEM_CALL(rt_sigaction, signal, &replaced, 0, sizeof action.mask);
}

uint64_t signals_block(void)
{
    uint64_t all = UINT64_MAX, mask = 0;
    if (signals_can_block)
        SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

void signals_restore(uint64_t mask)
{
    if (signals_can_block)
        SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

void signals_find_stack(struct thread *self)
{
    stack_t stack = {0};
    if (SYSTEM_CALL(sigaltstack, 0, &stack) != 0 || stack.ss_flags & SS_DISABLE)
        return;
    self->signal_stack = stack;
    self->signal_stack.ss_flags &= ~SS_ONSTACK;
    self->has_disarmed = false;
    self->cpu.vigilance |= VIGILANT_ON_SIGNAL_STACK;
}

void signals_rearm_stack(struct thread *self)
{
    if (self->has_disarmed)
        SYSTEM_CALL(sigaltstack, &self->signal_stack, 0);
    self->has_disarmed = false;
    self->cpu.vigilance &= ~(uint32_t)VIGILANT_ON_SIGNAL_STACK;
}

void signals_settle_stack(struct thread *self)
{
    const stack_t none = {.ss_flags = SS_DISABLE};
    uintptr_t offset =
        cpu_stack_pointer(&self->cpu.registers) - (uintptr_t)self->signal_stack.ss_sp;
    if (offset > self->signal_stack.ss_size)
        signals_rearm_stack(self);
    else if (!self->has_disarmed)
        self->has_disarmed = SYSTEM_CALL(sigaltstack, &none, 0) == 0;
}

void signals_show_stack(const struct thread *self, stack_t *in_frame)
{
    if (self->has_disarmed && in_frame->ss_size == 0)
        *in_frame = self->signal_stack;
}

void signals_hide_stack(const struct thread *self, stack_t *in_frame, uintptr_t stack_pointer)
{
    if (self->has_disarmed &&
        stack_pointer - (uintptr_t)self->signal_stack.ss_sp <= self->signal_stack.ss_size)
        *in_frame = (stack_t){.ss_flags = SS_DISABLE};
}

uintptr_t signals_missed_stack(const struct thread *self, int signal, uintptr_t stack_pointer)
{
    struct kernel_action action = {0};
    uintptr_t bottom = (uintptr_t)self->signal_stack.ss_sp;
    if (!self->has_disarmed || stack_pointer - bottom <= self->signal_stack.ss_size)
        return 0;
    SYSTEM_CALL(rt_sigaction, signal, 0, &action, sizeof action.mask);
    return action.flags & SA_ONSTACK ? bottom + self->signal_stack.ss_size : 0;
}
