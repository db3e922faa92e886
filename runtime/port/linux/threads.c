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

unsigned long onset_system_thread_number(void)
{
    return (unsigned long)syscall(SYS_gettid);
}

bool onset_system_is_main_thread(void)
{
    return onset_system_thread_number() == (unsigned long)getpid();
}

/* The kernel keeps the sleepers, and gives a child none. */
void onset_system_forked(void) {}

/* musl never unloads a module. */
void onset_system_keep_loaded(void *module)
{
    (void)module;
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
