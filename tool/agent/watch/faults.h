/* The handlers for a fault on a watched page, and for the end of a single step. Each returns false
   for a signal that is the program's own. */
#ifndef ONSET_AGENT_FAULTS_H
#define ONSET_AGENT_FAULTS_H

#include <signal.h>
#include <stdbool.h>

bool faults_on_fault(const siginfo_t *cause, ucontext_t *context);
bool faults_on_trap(ucontext_t *context);

/* Renews the allowance of faults. */
void faults_begin_session(void);

#endif
