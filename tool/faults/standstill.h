/* Puts threads that wait for each other into words. For hangs.c. */
#ifndef ONSET_FAULTS_STANDSTILL_H
#define ONSET_FAULTS_STANDSTILL_H

#include "faults/sleepers.h"

/* `members` are of struct sleeper, each waiting for the next where that is known. They are left
 * stopped. */
void standstill_report(struct scene *scene, enum finding_kind kind, const GPtrArray *members);

#endif
