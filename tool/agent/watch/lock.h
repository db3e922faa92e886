/* The one lock over pages and stubs. Invariant: its holder has every signal blocked and touches no
   memory of the program's, so nothing that needs the lock can interrupt it. */
#ifndef ONSET_AGENT_LOCK_H
#define ONSET_AGENT_LOCK_H

#include "signals.h"

extern bool pages_are_locked;

static inline void pages_lock(void)
{
    /* Acquire: pairs with the release in pages_unlock. */
    for (unsigned tries = 0; __atomic_exchange_n(&pages_are_locked, true, __ATOMIC_ACQUIRE);
         tries++)
        if (tries > 100)
            SYSTEM_CALL(sched_yield);
}

static inline void pages_unlock(void)
{
    __atomic_store_n(&pages_are_locked, false, __ATOMIC_RELEASE);
}

/* For a caller whose signals are not blocked yet. The first returns the mask for the second. */
static inline uint64_t pages_block_and_lock(void)
{
    uint64_t mask = signals_block_all();
    pages_lock();
    return mask;
}

static inline void pages_unlock_and_unblock(uint64_t mask)
{
    pages_unlock();
    signals_swap_mask(mask);
}

#endif
