/* The inline part of the fake port. */
#ifndef ONSET_PORT_INLINE_H
#define ONSET_PORT_INLINE_H

enum { ONSET_PORT_SPINS = 1 };

bool takes_inline_paths(void);

static inline bool onset_port_self_quickly(struct onset_thread **self)
{
    *self = onset_port_self();
    return takes_inline_paths();
}

static inline void onset_port_relax(void) {}

static inline void onset_port_note_acquire(const void *address)
{
    (void)address;
}

static inline void onset_port_note_release(const void *address)
{
    (void)address;
}

static inline void onset_port_push_cancel_hook(struct onset_port_cancel_hook *hook,
                                               void (*run)(void *), void *argument)
{
    (void)hook, (void)run, (void)argument;
}

static inline void onset_port_pop_cancel_hook(struct onset_port_cancel_hook *hook)
{
    (void)hook;
}

#endif
