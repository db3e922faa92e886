/* Chooses where a translated thread goes next, and translates that if need be. These are helpers:
   they run on the agent's stack, and set the state's pc and `next`. */
#ifndef ONSET_AGENT_DISPATCH_H
#define ONSET_AGENT_DISPATCH_H

#include "cpu.h"
#include "recording.h"

struct link;

void dispatch_branch(struct cpu_state *state, uintptr_t pc);
void dispatch_link(struct cpu_state *state, struct link *link);

/* The registers are those of a handler's first instruction, and signals are still blocked. */
void dispatch_handler(struct cpu_state *state);

/* The thread goes on natively at the state's pc: with a report, and without. */
void dispatch_step_aside(struct cpu_state *state, enum blind_reason reason);
void dispatch_leave(struct cpu_state *state, const char *way_out);

/* See system_calls.c. */
void system_call_begins(struct cpu_state *state, uintptr_t pc);
void system_call_ends(struct cpu_state *state);

#endif
