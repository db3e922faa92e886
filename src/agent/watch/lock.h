/* The one lock over pages and stubs. Invariant: its holder has every signal blocked and touches no
   memory of the program's, so nothing that needs the lock can interrupt it. */
#ifndef ONSET_AGENT_LOCK_H
#define ONSET_AGENT_LOCK_H

#include "system.h"

static inline void spin_lock(bool *lock)
{
    /* Acquire: pairs with the release in spin_unlock. */
    for (unsigned tries = 0; __atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE); tries++)
        if (tries > 100)
            SYSTEM_CALL(sched_yield);
}

static inline void spin_unlock(bool *lock)
{
    __atomic_store_n(lock, false, __ATOMIC_RELEASE);
}

extern bool pages_lock;

#endif
