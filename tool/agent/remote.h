/* What the command does to a thread from outside, which depends on the CPU. The thread is stopped
   under ptrace. These are not part of the agent: remote.c is linked into the command. */
#ifndef ONSET_AGENT_REMOTE_H
#define ONSET_AGENT_REMOTE_H

#include "snapshot.h"

#include <stdbool.h>
#include <sys/types.h>

/* The program's own, even if the thread sleeps in a translated system call. */
bool remote_registers(pid_t thread, uint64_t snapshot[SNAPSHOT_REGISTERS]);

/* Has a thread on its first instruction make a system call. `run_to_system_call` lets it go on to
   the next entry to or return from one. The result is negative on failure. */
int64_t remote_system_call(pid_t thread, long number, const uint64_t arguments[6],
                           bool (*run_to_system_call)(pid_t thread));

bool remote_jump(pid_t thread, uint64_t pc);

/* Sends the thread to the agent's probe entry, as a probe at its instruction would. If it is in a
   system call or a restartable sequence, it is left to go on with that, and this returns false. */
bool remote_divert(pid_t thread, uint64_t probe_entry, uint64_t probe);

#endif
