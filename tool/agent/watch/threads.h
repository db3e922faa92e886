/*
 * Brings every thread into a session, and out again. An enlisted thread has its system calls
 * dispatched to the agent, and can take the agent's signals.
 *
 * Only a thread can change those things for itself, so the others are poked with a signal.
 * Invariant: pages are closed only while every thread is enlisted.
 */
#ifndef ONSET_AGENT_THREADS_H
#define ONSET_AGENT_THREADS_H

#include "pages.h"
#include "tasks.h"

#include <signal.h>

/* Only its own thread uses one, except where it says otherwise. */
struct thread {
    int id;
    bool enlisted;              /* read by the poker */
    bool poked;                 /* a poke is on its way */
    unsigned roll_call;         /* the poker's: the last for which it poked this thread */
    struct task_call asleep;    /* set by the poker: the system call that the poke will interrupt */
    uint64_t hidden, postponed; /* see signals.h */

    /* For faults.c. */
    struct pin step_pins[4];
    size_t step_pin_count;
    uint64_t mask_before_step, last_retried_fault;
    uintptr_t must_step_at;

    struct pin native_call_pin; /* for system_calls.c */
};

/* NULL if the thread has not been in this session. */
struct thread *threads_self(void);
bool threads_is_enlisted(const struct thread *thread);

/* Enlisting also has each thread begin its system call anew, which then finds the latest pages.
 * Both return false if some thread does not answer. All signals must be blocked. They take the
   caller's real mask, and change it to the one that the caller is to go on with. */
bool threads_enlist_all(uint64_t *mask);
bool threads_dismiss_all(uint64_t *mask);

/* Makes the caller follow the session: a new thread, or the child of a fork. Returns its mask. */
uint64_t threads_follow(uint64_t mask);

/* The caller is about to end, or cannot be served. Returns its mask. */
uint64_t threads_leave(uint64_t mask);

bool threads_on_poke(const siginfo_t *cause, ucontext_t *context);

#endif
