#include "futex.h"

#include "pages.h"

#include <limits.h>
#include <linux/futex.h>

enum { WORD, OPERATION, VALUE, TIMEOUT, SECOND_WORD, BITS };

/* Relaxed: the lock and the system calls around each use order it. */
static uint32_t wakes;

static bool is_wait(uintptr_t operation)
{
    int command = (int)operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

enum futex_plan futex_prepare(uintptr_t arguments[SYSTEM_CALL_ARGUMENTS], struct futex_sleep *sleep)
{
    struct zone *zone;
    const struct region *region = pages_region_at(arguments[WORD], &zone);
    if (is_wait(arguments[OPERATION]))
        arguments[SECOND_WORD] = 0;
    if (!is_wait(arguments[OPERATION]) || !region || region->interior || region->forgotten ||
        arguments[WORD] % sizeof(uint32_t) != 0)
        return FUTEX_AS_IT_IS;

    uint32_t seen = __atomic_load_n(&wakes, __ATOMIC_RELAXED);
    if (__atomic_load_n((uint32_t *)pages_view(arguments[WORD]), __ATOMIC_RELAXED) !=
        (uint32_t)arguments[VALUE])
        return FUTEX_CHANGED;
    *sleep = (struct futex_sleep){arguments[WORD], arguments[WORD] + (uintptr_t)zone->to_alias,
                                  (uint32_t)arguments[VALUE]};
    arguments[WORD] = (uintptr_t)&wakes;
    arguments[OPERATION] |= FUTEX_PRIVATE_FLAG;
    arguments[VALUE] = seen;
    arguments[SECOND_WORD] = (uintptr_t)sleep; /* the kernel ignores it, and /proc shows it */
    return FUTEX_REDIRECTED;
}

void futex_wake_all(void)
{
    __atomic_fetch_add(&wakes, 1, __ATOMIC_RELAXED);
    SYSTEM_CALL(futex, &wakes, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void futex_finish(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    if (!is_wait(arguments[OPERATION]) &&
        (pages_region_at(arguments[WORD], NULL) || pages_region_at(arguments[SECOND_WORD], NULL)))
        futex_wake_all();
}

bool futex_needs_no_page(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    return (uint32_t)arguments[OPERATION] == FUTEX_WAKE_PRIVATE;
}
