/* Two stacks of handlers in static storage: those of modules, and those of threads. */
#include "exit.h"

#include "guard.h"

struct handler {
    void (*run)(void *);
    void *argument;
    const void *owner; /* a module, or a thread's record */
};

/* The board's lock covers both. */
static struct handler exit_handlers[ONSET_MAX_EXIT_HANDLERS];
static struct handler thread_handlers[ONSET_MAX_THREAD_EXIT_HANDLERS];
static size_t exit_count, thread_count;

__attribute__((weak, visibility("hidden"))) void *__dso_handle;

static bool push(struct handler *stack, size_t *count, size_t capacity, struct handler handler)
{
    uint32_t saved = onset_board_lock();
    bool fits = *count < capacity;
    if (fits)
        stack[(*count)++] = handler;
    onset_board_unlock(saved);
    return fits;
}

/* Removes and runs the newest handler of `owner`, or of anyone if that is NULL. */
static bool run_newest(struct handler *stack, size_t *count, const void *owner)
{
    uint32_t saved = onset_board_lock();
    size_t above = *count;
    while (above > 0 && owner && stack[above - 1].owner != owner)
        above--;
    if (above == 0) {
        onset_board_unlock(saved);
        return false;
    }
    void (*run)(void *) = stack[above - 1].run;
    void *argument = stack[above - 1].argument;
    /* Volatile, or the compiler would call memmove. */
    for (volatile struct handler *gap = &stack[above - 1]; gap + 1 < stack + *count; gap++) {
        gap->run = gap[1].run;
        gap->argument = gap[1].argument;
        gap->owner = gap[1].owner;
    }
    --*count;
    onset_board_unlock(saved);
    run(argument);
    return true;
}

/* Compiled code ignores the result, so a full stack is reported here. */
int __cxa_atexit(void (*run)(void *), void *argument, void *module)
{
    if (!push(exit_handlers, &exit_count, ONSET_MAX_EXIT_HANDLERS,
              (struct handler){run, argument, module}))
        onset_board_fail("past ONSET_MAX_EXIT_HANDLERS", NULL);
    return 0;
}

int __aeabi_atexit(void *argument, void (*run)(void *), void *module)
{
    return __cxa_atexit(run, argument, module);
}

static void run_plainly(void *run)
{
    ((void (*)(void))run)();
}

/* Compilers call it under -fno-use-cxa-atexit. */
int atexit(void (*run)(void))
{
    return __cxa_atexit(run_plainly, (void *)run, &__dso_handle);
}

void __cxa_finalize(void *module)
{
    while (run_newest(exit_handlers, &exit_count, module)) {
    }
}

int __cxa_thread_atexit(void (*run)(void *), void *argument, void *module)
{
    (void)module;
    if (!push(thread_handlers, &thread_count, ONSET_MAX_THREAD_EXIT_HANDLERS,
              (struct handler){run, argument, onset_port_self()}))
        onset_board_fail("past ONSET_MAX_THREAD_EXIT_HANDLERS", NULL);
    return 0;
}

void onset_thread_exit(void)
{
    struct onset_thread *self = onset_port_self();
    do
        onset_guard_thread_ends(self);
    while (run_newest(thread_handlers, &thread_count, self));
}

void onset_run_exit_handlers(void)
{
    while (run_newest(thread_handlers, &thread_count, onset_port_self()) ||
           run_newest(exit_handlers, &exit_count, NULL)) {
    }
}
