/*
 * Carries out an instruction that has faulted on a closed page, against the page's alias.
 *
 * Invariant: a stub is one instruction and a jump, so a thread that faults in it has done nothing,
 * and can start again from the original. Callers hold pages_lock.
 */
#ifndef ONSET_AGENT_DISPLACE_H
#define ONSET_AGENT_DISPLACE_H

#include "pages.h"
#include "x86_64/context.h"

/* Sends the thread on through a stub, or does the work for it. False if the instruction must be
   stepped instead. `matters` says that later accesses by it are of interest in later epochs. */
bool displace(ucontext_t *context, struct zone *zone, uintptr_t address, bool matters);

/* If the thread is in a stub, takes it back to the program's own code. */
bool displace_leave_stub(ucontext_t *context);

/* An instruction that faults often is rewritten to use the alias itself. These undo that. */
bool displace_has_temporary_rewrites(void);
void displace_restore(bool all);

/* Forgets all stubs and rewrites, when code or zones are about to go. */
void displace_clear(void);

/* The bytes that a repeated copy or fill would get through before it leaves either page. */
struct block {
    uintptr_t to, from; /* `from` is 0 for a fill */
    size_t size;
};

/* False if the instruction is no such thing. */
bool block_of(const ucontext_t *context, struct block *block);
/* The pages must be open. False if the memory is not there. */
bool block_carry_out(ucontext_t *context, struct block block);

#endif
