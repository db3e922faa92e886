/*
 * A thread that slept on a word in a watched page would hold the page open, and hide the others'
 * accesses. It sleeps on one word of the agent's instead, which every wake in a watched page
 * changes. Each sleeper then looks at its own word again, as after any spurious wake-up.
 *
 * Invariant: the agent's word is read before the program's, so no wake falls between the two.
 */
#ifndef ONSET_AGENT_FUTEX_H
#define ONSET_AGENT_FUTEX_H

#include "x86_64/context.h"

enum futex_plan {
    FUTEX_AS_IT_IS,
    FUTEX_REDIRECTED, /* make the call with the changed arguments */
    FUTEX_CHANGED,    /* the word does not hold the expected value */
};

/* The caller holds pages_lock. `sleep` must outlast the call. */
enum futex_plan futex_prepare(uintptr_t arguments[SYSTEM_CALL_ARGUMENTS],
                              struct futex_sleep *sleep);

/* After a call that was left as it is. */
void futex_finish(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);

/* A private wake goes by the address alone. */
bool futex_needs_no_page(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);

void futex_wake_all(void);

#endif
