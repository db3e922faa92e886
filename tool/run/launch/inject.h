/* Puts the agent into a static executable, which has no loader to do it. The process is traced
 * only from just before its exec until its first instruction. */
#ifndef ONSET_RUN_LAUNCH_INJECT_H
#define ONSET_RUN_LAUNCH_INJECT_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Call it while the thread is waiting to exec. */
bool inject_prepare(pid_t thread, GError **error);

/* For each stop of such a thread. Lets it go on, with the agent if the stop is its exec. One whose
 * exec has failed `is_abandoned`. False if the new program goes on without the agent. */
bool inject_at_stop(pid_t thread, int status, bool is_abandoned, const char *agent_path);

#endif
