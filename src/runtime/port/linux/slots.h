/*
 * Where a thread finds its record: in lock-free hash tables keyed by the thread pointer.
 *
 * Thread-local storage would be simpler, but its fast model can make dlopen fail, and its general
 * model calls malloc, which may be our caller.
 */
#ifndef ONSET_SLOTS_H
#define ONSET_SLOTS_H

#include "thread.h"

#include <pthread.h>
#include <sys/types.h>

enum { ONSET_FIRST_TABLE_BITS = 6 };

struct onset_slot {
    _Alignas(256) uintptr_t owner; /* 0: free */
    struct onset_thread thread;
    struct onset_cleanup_ *newest_cleanup; /* see teardown.c */
    void *unloading_module;
    pid_t forking_from; /* the parent's id, while this thread is inside fork */
    bool registering;   /* it is inside __cxa_atexit */
    bool being_watched; /* it is inside watch_thread */
};

extern struct onset_slot onset_first_table[1 << ONSET_FIRST_TABLE_BITS];

/* NULL if the thread has no slot. */
struct onset_slot *onset_slots_find(uintptr_t identity);
struct onset_slot *onset_slots_take(uintptr_t identity);
void onset_slots_free(struct onset_slot *slot);
struct onset_slot *onset_slots_next(struct onset_slot *previous);

/* Present under ThreadSanitizer. */
ONSET_API_ __attribute__((weak)) void __tsan_acquire(const void *address);
ONSET_API_ __attribute__((weak)) void __tsan_release(const void *address);

/* Even, not 0, and unique among living threads. */
static inline uintptr_t onset_thread_identity(void)
{
    /* Volatile, because a fiber may come back from a call on another thread. */
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#else
    pthread_t (*volatile self)(void) = pthread_self;
    pointer = (uintptr_t)self();
#endif
    return pointer;
}

/* Fibonacci hashing: stacks lie at equal distances, and it spreads those evenly. */
static inline size_t onset_slot_hash(uintptr_t identity, unsigned bits)
{
    return (size_t)((identity * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits));
}

#endif
