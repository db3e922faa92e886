/* Whether the agent can follow a process into a program, and how. */
#ifndef ONSET_RUN_LAUNCH_PROGRAM_H
#define ONSET_RUN_LAUNCH_PROGRAM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct program {
    char *obstacle;       /* why it cannot be followed, or NULL */
    bool needs_injection; /* no loader would bring the agent in */
    uint64_t static_tls;  /* what its libraries take of each thread's block */
};

/* For a script, this describes its interpreter. `preload` and `library_path` are the values of
 * LD_PRELOAD and LD_LIBRARY_PATH that it will get. */
struct program *program_inspect(const char *path, const char *preload, const char *library_path);
void program_free(void *program);

#endif
