/* Pairs up the records that begin and end things on each thread. For history.c. */
#ifndef ONSET_ANALYSIS_RUN_SPANS_H
#define ONSET_ANALYSIS_RUN_SPANS_H

#include "analysis/run/history.h"

void spans_init(struct process *process);
void spans_clear(struct process *process);

/* What the thread is in now, or NULL. */
struct span *spans_innermost(const struct process *process, uint32_t thread);

void spans_begin(struct process *process, const struct record *record,
                 struct registration *registration);
/* A FINISH, ACQUIRE, ACQUIRED or RELEASE. */
void spans_advance(struct process *process, const struct record *record);

/* With `cut`, the ends of first uses may have gone unrecorded. */
void spans_close(struct process *process, bool cut);

#endif
