/* Gets the agent into each program that a watched process starts. */
#ifndef ONSET_LAUNCH_FOLLOW_H
#define ONSET_LAUNCH_FOLLOW_H

#include "launch/program.h"

struct follower {
    char *agent_path, *recording_path;
    GHashTable *programs; /* those that have been inspected */
};

/* Fails if the agent is not where an install puts it. Clear the follower either way. */
bool follower_init(struct follower *follower, int recording_file, GError **error);
void follower_clear(struct follower *follower);

const struct program *follower_inspect(struct follower *follower, const char *path,
                                       const char *preload, const char *library_path);

/* The four variables to put ahead of the program's own, each ending in 0. */
GString *follower_variables(const struct follower *follower, const struct program *program);

#endif
