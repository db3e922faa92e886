/* Runs a program under the rules of `onset check`, and ends any process that they find stuck. */
#ifndef ONSET_FAULTS_CHECKED_RUN_H
#define ONSET_FAULTS_CHECKED_RUN_H

#include "faults/findings/findings.h"
#include "run/launch/launch.h"

/* Adds to `findings`, which then depend on `models`. `warn` is told, while it runs, of a wait
 * that looks endless and cannot be proved so. Otherwise as launch. */
struct run *launch_checked(char *const *arguments, struct models *models, struct findings *findings,
                           void (*warn)(const char *text), GError **error);

#endif
