/* The obvious epoch guard: one lock and one condition variable for all statics. It uses the
   cheapest of each that Windows has. */
#include "bench.h"

static void *lock, *changed;
static int32_t last_stamp = INT32_MIN;
__thread int32_t baseline_epoch = INT32_MIN;

void baseline_header(int32_t *guard)
{
    AcquireSRWLockExclusive(&lock);
    while (*guard == -1)
        SleepConditionVariableSRW(&changed, &lock, INFINITE, 0);
    if (*guard == 0)
        *guard = -1;
    else
        baseline_epoch = last_stamp;
    ReleaseSRWLockExclusive(&lock);
}

void baseline_footer(int32_t *guard)
{
    AcquireSRWLockExclusive(&lock);
    *guard = baseline_epoch = ++last_stamp;
    ReleaseSRWLockExclusive(&lock);
    WakeAllConditionVariable(&changed);
}
