/* One run of a program, and the command's end of its recording. */
#ifndef ONSET_RUN_LAUNCH_RUN_H
#define ONSET_RUN_LAUNCH_RUN_H

#include "run/recording/history.h"

#include <sys/types.h>

struct run {
    struct recording *recording;
    int recording_file;
    struct history *history;
    char *agent_path;
    pid_t pid;
    int status;         /* as from waitpid */
    uint64_t end_ticks; /* when the command saw it end */
    bool is_over;       /* nobody waits for an answer any more */
};

/* NULL with errno set if there is no room. Only what is used of the capacity takes memory. */
struct run *run_new(struct recording settings, struct models *models);
void run_free(struct run *run);

/* Adds a record to fill and commit, as if from the thread of `like`, which may be NULL. Returns
 * NULL if the recording is full. */
struct record *run_add_record(struct run *run, const struct record *like, const void *data,
                              size_t size);

/* `data` may be NULL, for no answer. `a` is the answer's. */
void run_answer(struct run *run, struct record *request, uint64_t a, const void *data, size_t size);

#endif
