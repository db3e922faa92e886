/* For ports whose threads are never cancelled, or unwind their stacks when they are. */
#ifndef ONSET_NO_CANCEL_HOOKS_H
#define ONSET_NO_CANCEL_HOOKS_H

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

#endif
