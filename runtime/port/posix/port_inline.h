/* The inline part of the POSIX ports. port.h has the contract. */
#ifndef ONSET_PORT_INLINE_H
#define ONSET_PORT_INLINE_H

#include "hosted_inline.h"
#include "registry.h"

#include <errno.h>

enum { ONSET_PORT_ECANCELED = ECANCELED };

static inline bool onset_port_self_quickly(struct onset_thread **self)
{
    return onset_slots_self_quickly(onset_registry()->slots, self);
}

static inline struct onset_process *onset_port_process(void)
{
    return onset_registry()->process;
}

static inline unsigned long onset_port_thread_number(void)
{
    return onset_system_thread_number();
}

#if ONSET_USES_GLIBC || !defined(ONSET_PORT_LINUX)

/* glibc unwinds the stack. Where a system does not, claims last until the thread has ended. */
#include "port/no_cancel_hooks.h"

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
