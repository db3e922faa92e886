/*
 * A session is a stretch in which pages are watched: while modules are initialized, and while they
 * are torn down. Outside one, the program has its pages, signals and system calls to itself.
 *
 * The command says what to watch, from its model of each module. If that is nothing, as in most C
 * programs, no session begins.
 */
#include "watch.h"

#include "accesses.h"
#include "displace.h"
#include "faults.h"
#include "futex.h"
#include "hooks.h"
#include "lock.h"
#include "signals.h"
#include "stacks.h"
#include "threads.h"

/* Guards all below. Its holder blocks signals, so a thread must be able to take a poke while it
   waits for it. */
static bool control_lock;
static long control_process;

static bool in_session, all_dismissed;
static bool has_unplanned_modules;
static unsigned modules_awaiting_initializers;
static const struct module *closing_module;
static bool awaits_crash;

void watch_forked(void)
{
    control_lock = false;
    control_process = SYSTEM_CALL(getpid);
}

/* Returns the caller's mask. */
static uint64_t take_control(void)
{
    /* A fork outside a session went unseen, and may have left the locks' holders behind. */
    if (control_process != SYSTEM_CALL(getpid)) {
        watch_forked();
        pages_are_locked = false;
    }
    for (;;) {
        uint64_t mask = signals_block_all();
        /* Acquire: pairs with the release in give_up_control. */
        if (!__atomic_exchange_n(&control_lock, true, __ATOMIC_ACQUIRE))
            return mask;
        signals_swap_mask(mask);
        SYSTEM_CALL(sched_yield);
    }
}

static void give_up_control(uint64_t mask)
{
    __atomic_store_n(&control_lock, false, __ATOMIC_RELEASE);
    signals_swap_mask(mask);
}

static void open_all_pages(void)
{
    pages_lock();
    displace_clear();
    pages_clear();
    pages_unlock();
    futex_wake_all();
}

static void end_session(uint64_t *mask)
{
    open_all_pages();
    /* A thread that has not answered may still need any of them. */
    all_dismissed = threads_dismiss_all(mask);
    pages_lock();
    signals_give_back(all_dismissed ? 0 : AGENT_SIGNALS | SIGNAL_BIT(SIGPOKE));
    if (awaits_crash)
        signals_await_crash(true);
    pages_unlock();
    in_session = false;
}

static bool begin_session(uint64_t *mask)
{
    pages_lock();
    signals_take();
    faults_begin_session();
    pages_unlock();
    in_session = threads_enlist_all(mask);
    if (!in_session) {
        log_add(RECORD_BLIND, BLIND_STUCK_THREAD, 0, 0);
        end_session(mask);
    }
    return in_session;
}

static void end_session_if_idle(uint64_t *mask)
{
    if (in_session && modules_awaiting_initializers == 0 && !closing_module && !exit_has_begun())
        end_session(mask);
}

static void follow_plan(enum plan_phase phase, uint64_t module, uint64_t *mask)
{
    const struct record *answer = log_await_answer(log_add(RECORD_PLAN, phase, module, 0));
    const struct planned *plan = answer ? record_data(answer) : NULL;
    size_t count = answer ? answer->size / sizeof *plan : 0;
    while (count > 0 && plan[count - 1].flags & PLANNED_BARE_GUARD)
        probes_add(&plan[--count]);
    if (count == 0)
        return;

    pages_lock();
    if (!in_session && all_dismissed)
        pages_release();
    pages_add(plan, count);
    pages_unlock();
    /* No thread can be in a system call on the pages of a module that has yet to start. */
    if ((!in_session || phase == PLAN_TEARDOWN) && !begin_session(mask))
        return;

    pages_lock();
    stacks_spare();
    for (size_t index = 0; phase == PLAN_START && index < count; index++)
        pages_set_active(pages_variable_in(plan[index].start, plan[index].start + 1), true);
    pages_unlock();
}

/* ---- The moments ---- */

static bool is_checking(void)
{
    return recording->checks && control_process != 0;
}

void watch_module_loaded(struct module *module)
{
    if (!recording->checks)
        return;
    if (!control_process)
        log_add(RECORD_AGENT, 0, (uintptr_t)__ehdr_start, (uintptr_t)__etext);
    uint64_t mask = take_control();
    if (!(module->flags & (MODULE_EXECUTABLE | MODULE_LOADER)))
        code_keep_room_near(module->end);
    probes_watch_fibers(module);
    has_unplanned_modules = true;
    modules_awaiting_initializers += module->awaits_initializers;
    give_up_control(mask);
}

void watch_initializers_begin(void)
{
    if (!is_checking())
        return;
    uint64_t mask = take_control();
    if (has_unplanned_modules)
        follow_plan(PLAN_START, ALL_MODULES, &mask);
    has_unplanned_modules = false;
    give_up_control(mask);
}

static void stop_awaiting(struct module *module)
{
    modules_awaiting_initializers -= module->awaits_initializers;
    module->awaits_initializers = false;
}

void watch_initializers_end(struct module *module)
{
    if (!is_checking())
        return;
    uint64_t mask = take_control();
    stop_awaiting(module);
    end_session_if_idle(&mask);
    give_up_control(mask);
}

void watch_finalizers_begin(const struct module *module)
{
    if (!is_checking() || exit_has_begun())
        return;
    uint64_t mask = take_control();
    if (closing_module != module) {
        closing_module = module;
        follow_plan(PLAN_TEARDOWN, module->bias, &mask);
    }
    give_up_control(mask);
}

void watch_module_unloaded(struct module *module)
{
    if (!is_checking())
        return;
    uint64_t mask = take_control();
    stop_awaiting(module);
    closing_module = NULL;
    awaits_crash = true;
    pages_lock();
    displace_clear();
    pages_forget(module->bias, module->end);
    if (!in_session)
        signals_await_crash(true);
    pages_unlock();
    end_session_if_idle(&mask);
    give_up_control(mask);
}

void watch_exit_begins(void)
{
    if (!is_checking() || !log_knows_this_process())
        return;
    uint64_t mask = take_control();
    open_all_pages();
    follow_plan(PLAN_TEARDOWN, ALL_MODULES, &mask);
    give_up_control(mask);
}

void watch_guard_changed(void)
{
    if (!is_checking())
        return;
    accesses_begin_epoch();
    if (!pages_have_allowances() && !displace_has_temporary_rewrites())
        return;
    uint64_t mask = pages_block_and_lock();
    displace_restore(false);
    pages_end_epoch();
    pages_unlock_and_unblock(mask);
}

void watch_routine_begins(uintptr_t function, uintptr_t frame)
{
    accesses_begin_routine(function, frame);
    watch_guard_changed();
}

void watch_routine_ended(void)
{
    watch_routine_begins(0, 0);
}

void watch_guard_wanted(const void *guard)
{
    uint32_t word = 0;
    if (!is_checking() || (read_memory(&word, (uintptr_t)guard, sizeof word) && word == 0))
        return;
    uint64_t registers[SNAPSHOT_REGISTERS] = {0};
    capture_registers(registers);
    record_snapshot(RECORD_STACK, 0, (uintptr_t)guard, registers);
}

void watch_handler_ended(const struct record *registration)
{
    if (!is_checking())
        return;
    if (registration->detail == ROUTINE_THREAD_EXIT_HANDLER) {
        thread_locals_destroyed(registration);
        return;
    }
    uintptr_t destroyed = record_registered(registration)->destroys;
    if (!destroyed)
        return;
    uint64_t mask = pages_block_and_lock();
    struct watched *variable = pages_variable_in(destroyed, destroyed + 1);
    if (variable)
        pages_set_active(variable, true);
    pages_unlock_and_unblock(mask);
}

/* Between sessions the program must find its own action for SIGSEGV, not the one for a crash. */
static int hook_sigaction(int signal, const void *action, void *old, FILLER fourth, FILLER fifth,
                          int (*original)(int, const void *, void *))
{
    if (signal == SIGSEGV && awaits_crash && log_knows_this_process()) {
        uint64_t mask = take_control();
        awaits_crash = false;
        pages_lock();
        if (!in_session)
            signals_await_crash(false);
        pages_unlock();
        give_up_control(mask);
    }
    return original(signal, action, old);
}

const struct hook watch_hooks[] = {
    {"__libc_sigaction", (any_function *)hook_sigaction},
    {NULL, NULL},
};
