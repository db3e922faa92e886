/*
 * The state machine behind every variable, in C and in C++. A guard is one 32-bit word:
 *
 *                 claim               a waiter is about to sleep
 *     FRESH ---------------> RUNNING ----------------------------> CONTENDED
 *       ^                     |   |                                  |   |
 *       +----- roll back -----+---|------- roll back, wake all ------+   |
 *                                 +---> DONE <--- publish, wake all -----+
 *
 * The values are libstdc++'s, so a private copy of that library can own or await the same guard.
 * DONE sets the byte that compiled code tests.
 *
 * Failure, an exception and cancellation roll back as the stack unwinds. What a thread still holds
 * when it ends is rolled back then, and in the child of a fork every other thread has ended.
 * A thread that is about to sleep first looks for a ring of waits (ring.c).
 *
 * The inline functions are the uncontended paths: one atomic read-modify-write and no call.
 */
#ifndef ONSET_GUARD_H
#define ONSET_GUARD_H

#include "claims.h"
#include "port/port.h"

enum {
    ONSET_GUARD_FRESH = 0,
    ONSET_GUARD_DONE = ONSET_ONCE_DONE_,
    ONSET_GUARD_RUNNING = 0x100,
    ONSET_GUARD_CONTENDED = 0x10100,
};

/* What the entry point's language expects of the state machine. */
struct onset_language {
    void (*terminate)(void); /* ends the process after a report */
    bool has_foreign_owners; /* another runtime may write other values to the word */
};

bool onset_guard_claim_slowly(onset_once_t *guard, const char *label,
                              const struct onset_language *language);
void onset_guard_publish_slowly(onset_once_t *guard);

/* Ends the caller's claim so that the next caller tries again. No effect on an idle guard. */
void onset_guard_roll_back(onset_once_t *guard);

/* Makes the guard fresh, after waiting for an initializer that runs on another thread. */
void onset_guard_reset(onset_once_t *guard, const struct onset_language *language);

enum onset_state onset_guard_state(const onset_once_t *guard);

/* For the port: `self` is about to end. */
void onset_guard_thread_ends(struct onset_thread *self);

/* For the port: this is the child of a fork, in which only `survivor` lives on. */
void onset_guard_forked(struct onset_thread *survivor);

static inline bool onset_guard_try_claim(struct onset_thread *self, size_t depth,
                                         struct onset_claim claim)
{
    uint32_t fresh = ONSET_GUARD_FRESH;
    onset_claims_push(self, depth, claim);
    /* Acquire: pairs with the release that rolled an earlier attempt back. Release: keeps the push
       ahead of it for a fork. Relaxed on failure, since the caller loads the word again. */
    if (ONSET_LIKELY_(__atomic_compare_exchange_n(&claim.guard->word, &fresh, ONSET_GUARD_RUNNING,
                                                  false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)))
        return true;
    onset_claims_pop(self, depth);
    return false;
}

/* True: the caller must initialize, and then publish or roll back. False: it is initialized. */
static inline bool onset_guard_claim(onset_once_t *guard, const char *label,
                                     const struct onset_language *language)
{
    struct onset_thread *self;
    if (ONSET_LIKELY_(onset_port_self_quickly(&self))) {
        size_t depth = onset_claims_depth(self);
        if (ONSET_LIKELY_(depth < ONSET_INLINE_CLAIMS &&
                          onset_guard_try_claim(self, depth, (struct onset_claim){guard, label})))
            return true;
    }
    return onset_guard_claim_slowly(guard, label, language);
}

/* Returns whether anyone sleeps on the guard. */
static inline bool onset_guard_mark_done(onset_once_t *guard)
{
    /* Release: pairs with the acquire of every later user, inline or in this file. */
    return __atomic_exchange_n(&guard->word, ONSET_GUARD_DONE, __ATOMIC_RELEASE) ==
           ONSET_GUARD_CONTENDED;
}

/* Ends the caller's claim: the variable is initialized. */
static inline void onset_guard_publish(onset_once_t *guard)
{
    struct onset_thread *self;
    if (ONSET_LIKELY_(onset_port_self_quickly(&self))) {
        size_t top = onset_claims_depth(self) - 1;
        if (ONSET_LIKELY_(top < ONSET_INLINE_CLAIMS && onset_claims_guard(self, top) == guard)) {
            bool has_sleepers = onset_guard_mark_done(guard);
            onset_claims_pop(self, top);
            if (ONSET_UNLIKELY_(has_sleepers))
                onset_port_wake_all(&guard->word);
            return;
        }
    }
    onset_guard_publish_slowly(guard);
}

#endif
