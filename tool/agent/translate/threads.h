/* The threads that are being translated, and the one lock over all that they share. */
#ifndef ONSET_AGENT_THREADS_H
#define ONSET_AGENT_THREADS_H

#include "cpu.h"

#include <signal.h>

enum vigilance { VIGILANT_FOR_OBSERVER = 1, VIGILANT_ON_SIGNAL_STACK = 2 };

/* A thread's part in a clone that shares the memory. */
enum birth { BIRTH_NONE, BIRTH_OF_CHILD, BIRTH_AS_THREAD, BIRTH_AS_PROCESS };

struct thread {
    struct cpu_state cpu;
    struct thread *older;
    uint32_t id;
    bool is_outside;     /* it holds no address in the cache */
    uint64_t generation; /* otherwise, it holds none from before this */

    /* See system_calls.c. */
    struct system_call call;
    enum birth birth;
    struct record *filter;
    bool restores_mask;
    uint64_t mask;

    /* See signals.c. */
    stack_t signal_stack;
    bool has_disarmed;

    _Alignas(8) char observed[96]; /* the observer's, and zeroed at first */
};

static inline struct thread *thread_of(const struct cpu_state *state)
{
    return (struct thread *)state;
}

/* False if this system cannot translate. Everything else here needs it to have succeeded. */
bool threads_init(void);

/* ---- The lock ---- */

/* For a helper, whose signals are held back. `self` is its thread. */
void threads_lock(struct thread *self);
void threads_unlock(void);

/* For a hook, which may be translated or not. It runs natively with signals blocked until the end
   of the hold, and is then translated again if it was, which the last function returns. */
struct hold {
    struct thread *self;
    uint64_t mask;
};
struct hold threads_hold(void);
bool threads_end_hold(struct hold hold);

/* ---- In and out ---- */

/* A state for the calling thread, which is not translated. NULL if there is no memory. */
struct thread *threads_take(void);
/* The same for a helper, and for the thread that it is about to start. */
struct thread *threads_take_for_child(struct thread *self);

/* Returns natively. The result is NULL if the caller was not translated. */
static inline struct thread *threads_suspend(void)
{
    return thread_of(cpu_suspend());
}

/* Returns translated, if the observer wants that and it can be done. `self` may be NULL. */
bool threads_resume(struct thread *self);

/* Undoes all that the state stands for. The CPU's way out then frees it. Needs the lock. */
void threads_retire(struct thread *thread);
/* Takes the lock, and does that if the observer still does not want the thread. */
bool threads_retire_if_unwanted(struct thread *self);
void threads_free(struct thread *thread);

/* A helper's thread is about to sleep in a system call, or has come back. */
void threads_set_outside(struct thread *self, bool is_outside);

/* ---- These need the lock ---- */

/* Forgets all translations. `self` may be NULL, and must not return into the cache. */
void threads_flush_cache(const struct thread *self);

/* Frees what no thread can be in any more. The same goes for `self`. */
void threads_reclaim_cache(const struct thread *self);

/* Every state that there has been, by `older`. */
struct thread *threads_newest(void);
bool thread_is_taken(const struct thread *thread);

/* Maps a spare state now, for a time when that will be forbidden. */
void threads_grow_ahead(void);

#endif
