/* A system call that the agent interrupts is made again with what is left of its time. */
#ifndef ONSET_AGENT_TIMEOUTS_H
#define ONSET_AGENT_TIMEOUTS_H

#include "x86_64/context.h"

#include <time.h>

struct timeout {
    int argument; /* which one holds it, or -1 */
    bool in_milliseconds;
    int64_t deadline;
    struct timespec left;
};

/* Finds the call's relative timeout, if it has one that the kernel does not count down itself. */
struct timeout timeout_of(long number, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);

/* `timeout` must outlast the call. */
void timeout_shorten(struct timeout *timeout, uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);

#endif
