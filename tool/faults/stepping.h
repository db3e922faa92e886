/* Follows a traced thread an instruction at a time, to see which memory it uses. */
#ifndef ONSET_RUN_LAUNCH_STEPPING_H
#define ONSET_RUN_LAUNCH_STEPPING_H

#include "binary/file/image.h"

#include <sys/types.h>

struct stepping {
    const struct range *ranges; /* to look out for */
    size_t range_count;
    struct range agent; /* whose code, like a system call, ends the stepping */
    unsigned steps_left;

    int hit;    /* the range that the next instruction uses, or -1 */
    int signal; /* one that stopped the thread on the way, and is yet to be passed on; or 0 */
};

/* The thread is stopped before and after. */
void step_until_used(pid_t thread, struct stepping *stepping);

#endif
