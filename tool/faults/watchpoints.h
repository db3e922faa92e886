/* Watches a thread's destroyed thread-locals with its four debug registers, through ptrace, until
 * the thread ends. */
#ifndef ONSET_RUN_LAUNCH_WATCHPOINTS_H
#define ONSET_RUN_LAUNCH_WATCHPOINTS_H

#include "faults/checker.h"
#include "run/launch/launch.h"

/* From a thread's id. */
GHashTable *watchpoints_new(void);

/* Serves a TLS_DEAD request. The caller answers it. */
void watchpoints_add(GHashTable *threads, struct scene *scene, const struct record *request);

/* As struct supervisor's `stopped`. */
bool watchpoints_stopped(GHashTable *threads, struct run *run, pid_t thread, int status);

#endif
