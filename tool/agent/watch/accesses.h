/* Decides which accesses are worth a record, and writes them with the thread's stack.
 *
 * An epoch is a stretch in which one access of each kind says all there is to say about a variable.
 * It ends when a routine or a first use begins or ends. */
#ifndef ONSET_AGENT_ACCESSES_H
#define ONSET_AGENT_ACCESSES_H

#include "pages.h"
#include "x86_64/context.h"

/* `routine` and the top of its stack are 0 between routines. */
void accesses_begin_routine(uintptr_t routine, uintptr_t frame);
void accesses_begin_epoch(void);
uint32_t accesses_epoch(void);

/* Records the access to each active variable in the range. Returns whether there is any. The caller
   holds pages_lock. */
bool accesses_note(const ucontext_t *context, uintptr_t start, uintptr_t end, unsigned flags);

/* A record whose data is a snapshot of the calling thread. */
void record_snapshot(enum record_kind kind, unsigned detail, uint64_t a,
                     const uint64_t registers[SNAPSHOT_REGISTERS]);

#endif
