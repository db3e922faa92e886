/*
 * Shares the signals with the program for the length of a session.
 *
 * Invariant: while an enlisted thread runs the program's code, the agent's signals are not blocked.
 * What the program believes to be blocked beyond that is the thread's `hidden` mask. Every handler
 * is entered through the agent, which keeps that true inside it.
 */
#ifndef ONSET_AGENT_SIGNALS_H
#define ONSET_AGENT_SIGNALS_H

#include "x86_64/context.h"

#include <signal.h>

/* glibc's own signal for setuid: no program can block it through the C library, and glibc's handler
   ignores one that it did not send. */
enum { SIGPOKE = 33 };

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define AGENT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))
#define SYNCHRONOUS_SIGNALS \
    (AGENT_SIGNALS | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL))

void signals_take(void);
/* `kept` is a mask of those that stay with the agent. */
void signals_give_back(uint64_t kept);

/* Outside a session: has a crash recorded, until the program looks at SIGSEGV's action. */
void signals_await_crash(bool awaits);

bool signals_is_default(int signal);

/* The program's rt_sigaction. Its arguments' pages are open. */
long signals_set_action(const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);

/* Sets the thread's real mask, and returns the old one. */
uint64_t signals_swap_mask(uint64_t mask);

static inline uint64_t signals_block_all(void)
{
    return signals_swap_mask(UINT64_MAX);
}

/* These two go between the real mask and the program's. All signals must be blocked. */
uint64_t signals_reveal(uint64_t real_mask);
uint64_t signals_conceal(uint64_t program_mask);

#endif
