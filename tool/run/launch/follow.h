/* Gets the agent into each program that a watched process starts. */
#ifndef ONSET_RUN_LAUNCH_FOLLOW_H
#define ONSET_RUN_LAUNCH_FOLLOW_H

#include "run/launch/program.h"
#include "run/launch/run.h"

struct follower {
    const char *agent_path;
    char *recording_path;
    GHashTable *programs;  /* those that have been inspected */
    GHashTable *traced;    /* from a process's name to its thread that was last to be injected */
    GHashTable *abandoned; /* the set of those threads whose exec has failed */
};

/* Sets the run's `agent_path`, and fails if the agent is not where an install puts it. Clear the
 * follower either way. */
bool follower_init(struct follower *follower, struct run *run, GError **error);
void follower_clear(struct follower *follower);

const struct program *follower_inspect(struct follower *follower, const char *path,
                                       const char *preload, const char *library_path);

/* The four variables to put ahead of the program's own, each ending in 0. */
GString *follower_variables(const struct follower *follower, const struct program *program);

/* Serves an EXEC request. */
void follower_answer_exec(struct follower *follower, struct run *run, struct record *request);
void follower_exec_failed(struct follower *follower, const struct record *record);

/* A thread that is being given the agent has stopped. */
void follower_stopped(struct follower *follower, struct run *run, pid_t thread, int status);

#endif
