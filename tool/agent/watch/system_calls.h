#ifndef ONSET_AGENT_SYSTEM_CALLS_H
#define ONSET_AGENT_SYSTEM_CALLS_H

#include <signal.h>
#include <stdbool.h>

/* Makes a system call that the kernel has dispatched to the agent. False for any other SIGSYS. */
bool system_calls_on_dispatch(const siginfo_t *cause, ucontext_t *context);

#endif
