/* Stacks in static storage, where the kernel must be able to put a signal's frame. Callers hold
   pages_lock. */
#ifndef ONSET_AGENT_STACKS_H
#define ONSET_AGENT_STACKS_H

#include "system.h"

/* These remember a stack, or the caller's two, if it is in a module. */
void stacks_note(uintptr_t start, size_t size);
void stacks_note_own(void);

/* Opens every page that a remembered stack is in. */
void stacks_spare(void);

#endif
