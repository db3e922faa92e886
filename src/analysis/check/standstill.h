/* Puts threads that wait for each other into words. For hangs.c. */
#ifndef ONSET_ANALYSIS_CHECK_STANDSTILL_H
#define ONSET_ANALYSIS_CHECK_STANDSTILL_H

#include "analysis/check/live.h"

enum wait_kind { WAIT_OTHER, WAIT_GUARD, WAIT_MUTEX, WAIT_LOADER, WAIT_JOIN };

struct sleeper {
    struct live_thread thread;
    enum wait_kind kind;
    struct span *wait; /* for a guard */
    int blocker_id;    /* 0 if unknown */
    struct sleeper *blocker;
    struct span *inside; /* the innermost initializer or first use */
};

/* `members` are of struct sleeper, each waiting for the next where that is known. They are left
 * stopped. */
void standstill_report(struct scene *scene, enum finding_kind kind, const GPtrArray *members);

#endif
