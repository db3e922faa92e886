/* What is being watched. Each variable is a target of the shadow, and is never freed or taken out
   of it: one that no longer matters is only made inactive. */
#ifndef ONSET_AGENT_VARIABLES_H
#define ONSET_AGENT_VARIABLES_H

#include "recording.h"
#include "translate/shadow.h"
#include "translate/threads.h"

struct watched {
    struct target target;
    bool is_active;
    uint8_t planned;      /* enum planned_flag */
    uint8_t accesses;     /* the enum access_flag that each access to it has */
    uintptr_t start;      /* or for a thread-local, the place of its destructor's REGISTER */
    struct watched *next; /* among one thread's thread-locals */
};

/* What `check` keeps for a translated thread. */
struct watcher {
    const struct watched_routine *routine;  /* the innermost, or NULL */
    uintptr_t readable_start, readable_end; /* a part of its stack that is known to be there */
    struct watched *dead_thread_locals;

    /* See heap.c. */
    struct watched *heap_owner;
    const struct allocator_function *allocator;
    uintptr_t allocator_argument, allocator_return, allocator_stack;
    bool may_be_allocating;
};

_Static_assert(sizeof(struct watcher) <= sizeof((struct thread *)0)->observed, "it is kept there");

static inline struct watcher *watcher_of(const struct thread *thread)
{
    return (struct watcher *)thread->observed;
}

/* Any thread may call this, without the lock. */
void watched_set_active(struct watched *variable, bool is_active);

/* ---- These need the agent's lock ---- */

/* Variables to be initialized are active at once, and the others when their destructor is done. */
void variables_add(enum plan_phase phase, const struct planned *plan, size_t count);

/* Stops watching the variables of every plan of that phase, and those in a range. */
void variables_drop(enum plan_phase phase);
void variables_drop_range(uintptr_t start, uintptr_t end);

/* ---- These do not ---- */

bool variables_are_planned(enum plan_phase phase);

/* Whether some variable's initializer serves many source files. */
bool variables_have_merged_initializer(void);

#endif
