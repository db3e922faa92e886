/* The inline part of the Linux port. port.h has the contract. */
#ifndef ONSET_PORT_INLINE_H
#define ONSET_PORT_INLINE_H

#include "registry.h"

/* Between 1 and 5 microseconds, by CPU. */
enum { ONSET_PORT_SPINS = 128 };

static inline void onset_port_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* most cores do nothing for a yield */
#endif
}

static inline bool onset_port_self_quickly(struct onset_thread **self)
{
    uintptr_t identity = onset_thread_identity();
    struct onset_slot *home =
        &onset_registry()->first_table[onset_slot_hash(identity, ONSET_FIRST_TABLE_BITS)];
    *self = &home->thread;
    /* Relaxed: only the caller can have written its own identity. */
    return __atomic_load_n(&home->owner, __ATOMIC_RELAXED) == identity;
}

#ifdef __GLIBC__

/* glibc unwinds the stack, which runs cleanup attributes. */
struct onset_port_cancel_hook {
    char unused;
};

static inline void onset_port_push_cancel_hook(struct onset_port_cancel_hook *hook,
                                               void (*run)(void *), void *argument)
{
    (void)hook, (void)run, (void)argument;
}

static inline void onset_port_pop_cancel_hook(struct onset_port_cancel_hook *hook)
{
    (void)hook;
}

#else

/* The two halves of musl's pthread_cleanup_push, apart, so that an exception can pop as well. */
struct onset_port_cancel_hook {
    struct __ptcb link;
};

static inline void onset_port_push_cancel_hook(struct onset_port_cancel_hook *hook,
                                               void (*run)(void *), void *argument)
{
    _pthread_cleanup_push(&hook->link, run, argument);
}

static inline void onset_port_pop_cancel_hook(struct onset_port_cancel_hook *hook)
{
    _pthread_cleanup_pop(&hook->link, 0);
}

#endif

static inline void onset_port_note_acquire(const void *address)
{
    if (__tsan_acquire)
        __tsan_acquire(address);
}

static inline void onset_port_note_release(const void *address)
{
    if (__tsan_release)
        __tsan_release(address);
}

#endif
