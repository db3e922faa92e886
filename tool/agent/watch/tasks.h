/* What /proc says of this process's threads. */
#ifndef ONSET_AGENT_TASKS_H
#define ONSET_AGENT_TASKS_H

#include "system.h"

/* The system call that a thread sleeps in. */
struct task_call {
    long number;
    uintptr_t returns_to; /* 0 if it is running */
};

struct task_call task_call_of(int id);
bool task_has_ended(int id);

/* Asks about each thread. Returns how many count, or -1 if they cannot be listed. */
long tasks_count(bool (*counts)(int id));

#endif
