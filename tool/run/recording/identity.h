/* A process in a PID namespace of its own reports ids that mean other processes to the command.
 * Every id from a recording goes through here before anything is done to it. */
#ifndef ONSET_RUN_RECORDING_IDENTITY_H
#define ONSET_RUN_RECORDING_IDENTITY_H

#include "agent/recording.h"

#include <glib.h>

/* The command's id for a process as recording.h names it; 0 if it cannot be found. */
int identity_of_process(const struct recording *recording, uint64_t process);

/* The same for one of its threads, and the other way round. `pid` is the command's id for it. */
int identity_of_thread(uint64_t process, int pid, uint32_t thread);
uint32_t identity_inside(uint64_t process, int pid, int thread);

/* Of int: the entries of a folder in /proc that are numbers. Free it. */
GArray *proc_ids(const char *folder);
GArray *proc_threads(int pid);

/* The text of /proc/PID/task/THREAD/NAME, or NULL with errno set. Free it. */
char *proc_read(int pid, int thread, const char *name);

/* False also for one that is ending. */
bool proc_is_running(int pid);

/* Whether the text of a process's "maps" shows that it is part of the run. */
bool maps_have_recording(const struct recording *recording, const char *maps);

#endif
