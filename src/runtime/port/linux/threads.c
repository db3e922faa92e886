/* Thread identity, waiting and waking. */
#include "port/port.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* musl's toolchain has no <linux/futex.h>. These are the process-shared operations, which are the
   only ones that reach a sleeper in libstdc++. */
enum { FUTEX_WAIT = 0, FUTEX_WAKE = 1 };

static struct onset_slot *slot_of(struct onset_thread *thread)
{
    return (struct onset_slot *)((char *)thread - offsetof(struct onset_slot, thread));
}

struct onset_thread *onset_port_self(void)
{
    return &onset_registry()->own_slot()->thread;
}

struct onset_thread *onset_port_next_thread(struct onset_thread *previous)
{
    struct onset_slot *next = onset_registry()->next_slot(previous ? slot_of(previous) : NULL);
    return next ? &next->thread : NULL;
}

struct onset_process *onset_port_process(void)
{
    return onset_registry()->process;
}

unsigned long onset_port_thread_number(void)
{
    return (unsigned long)syscall(SYS_gettid);
}

static void futex(uint32_t *word, int operation, uint32_t value, const long *timeout)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, operation, value, timeout);
    errno = saved_errno;
}

void onset_port_wait(uint32_t *word, uint32_t expected)
{
    futex(word, FUTEX_WAIT, expected, NULL);
}

void onset_port_wake_all(uint32_t *word)
{
    futex(word, FUTEX_WAKE, INT_MAX, NULL);
}

void onset_port_nap(void)
{
    /* Unlike nanosleep, this is no cancellation point. The kernel's timespec is two longs. */
    uint32_t unwatched = 0;
    const long millisecond[2] = {0, 1000000};
    futex(&unwatched, FUTEX_WAIT, 0, millisecond);
}
