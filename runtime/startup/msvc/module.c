/* The start and the end of an executable or a DLL. */
#include "startup.h"

TABLE(checked_routine, "XI", __xi_a, __xi_z); /* C initializers, which may fail */
TABLE(routine, "XC", __xc_a, __xc_z);         /* C++ initializers */
TABLE(routine, "XP", __xp_a, __xp_z);         /* early terminators */
TABLE(routine, "XT", __xt_a, __xt_z);         /* terminators */

/* Nothing refers to the fallbacks by name. */
#pragma comment(linker, "/include:" ONSET_SYMBOL_("onset_placeholder"))

static struct handlers exit_handlers;
static void *exit_lock;

/* To the optimizer a table's bounds are two arrays of one null each, so it must not see them. */
static const void *hidden(const void *bound)
{
    __asm__("" : "+r"(bound));
    return bound;
}

/* The linker may pad a table with nulls. */
void _initterm(const routine *start, const routine *end)
{
    for (start = hidden(start); start < end; start++)
        if (*start)
            (*start)();
}

int _initterm_e(const checked_routine *start, const checked_routine *end)
{
    int error = 0;
    for (start = hidden(start); start < end && error == 0; start++)
        if (*start)
            error = (*start)();
    return error;
}

int atexit(routine handler)
{
    AcquireSRWLockExclusive(&exit_lock);
    onset_handlers_push(&exit_handlers, handler);
    ReleaseSRWLockExclusive(&exit_lock);
    return 0;
}

static routine next_exit_handler(void)
{
    AcquireSRWLockExclusive(&exit_lock);
    routine handler = onset_handlers_pop(&exit_handlers);
    ReleaseSRWLockExclusive(&exit_lock);
    return handler;
}

bool onset_module_start(void)
{
    if (_initterm_e(__xi_a, __xi_z) != 0)
        return false;
    _initterm(__xc_a, __xc_z);
    /* The loader announces no thread that exists already. */
    __dyn_tls_init(NULL, DLL_THREAD_ATTACH, NULL);
    return true;
}

static void run_exit_handlers(void)
{
    onset_destroy_thread_locals();
    for (routine handler; (handler = next_exit_handler());) {
        handler();
        onset_destroy_thread_locals();
    }
}

void onset_module_stop(void)
{
    static bool terminated; /* a terminator may call exit */
    run_exit_handlers();
    if (terminated)
        return;
    terminated = true;
    _initterm(__xp_a, __xp_z);
    _initterm(__xt_a, __xt_z);
    run_exit_handlers();
}

void exit(int status)
{
    onset_module_stop();
    ExitProcess((uint32_t)status);
}
