/* Runs a program with the agent in it and in all that it starts, and reads what they record. */
#ifndef ONSET_LAUNCH_LAUNCH_H
#define ONSET_LAUNCH_LAUNCH_H

#include "analysis/run/history.h"

#include <sys/types.h>

/* As env has them. They are also the codes of launch's errors. */
enum { EXIT_ONSET_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

enum { TRACE_CAPACITY = 256 << 20 };

struct run {
    struct recording *recording;
    struct history *history;
    char *agent_path;
    pid_t pid;
    int status;         /* as from waitpid */
    uint64_t end_ticks; /* when the command saw it end */
};

/* What a command does while the program runs. Any of them may be NULL. */
struct supervisor {
    /* Sees each record after the history has. It must answer requests other than an EXEC. */
    void (*read)(void *context, struct run *run, struct record *record);
    /* Called some fifty times a second, when all that has been recorded has been read. */
    void (*idle)(void *context, struct run *run);
    /* A traced thread has stopped or ended. Returns whether it is the supervisor's. */
    bool (*stopped)(void *context, struct run *run, pid_t thread, int status);
    void *context;
};

struct launch_options {
    char *const *arguments;
    struct models *models;
    bool counts_faults, checks;
    uint64_t capacity; /* of the recording, in bytes; only what is used takes memory */
    struct supervisor supervisor;
};

/* Returns when the program itself has ended. On failure, the error's code is the exit status. */
struct run *launch(const struct launch_options *options, GError **error);
void run_free(struct run *run);

/* `data` may be NULL, for no answer. */
void run_answer(struct run *run, struct record *request, const void *data, size_t size);

/* Adds a record on behalf of a thread, as if it came from the image of `like`. NULL if it is full.
 */
struct record *run_add_record(struct run *run, const struct record *like, const void *data,
                              size_t size);

#endif
