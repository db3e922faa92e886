/* Looking into a process that is still running. */
#ifndef ONSET_FAULTS_LIVE_H
#define ONSET_FAULTS_LIVE_H

#include "agent/recording.h"
#include "binary/file/image.h"

bool live_read(int thread, uint64_t address, void *to, size_t size);

/* Its memory with these permissions, as /proc shows them. */
typedef struct live_memory live_memory;
live_memory *live_memory_open(int thread, const char *permissions);
bool live_memory_covers(live_memory *memory, struct range range);
void live_memory_close(live_memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(live_memory, live_memory_close)

struct live_thread {
    int id;
    bool sleeps;       /* on a futex, with no time limit */
    uint64_t word;     /* the futex */
    uint32_t expected; /* the value that it sleeps on */
    uint64_t readable; /* where the futex's memory can be read */
};

/* Of struct live_thread, in order of creation; empty if the process is gone. Free it. */
GArray *live_threads(int pid, struct range agent);

/* Changes whenever the thread has run. */
uint64_t live_progress(int pid, int thread);

/* The signals that it has handlers for. */
uint64_t live_caught_signals(int pid);

/* Registers and stack, as a record's data, of a thread that is stopped under ptrace. Free it. */
GByteArray *live_snapshot(int thread);

/* True also if the kernel does not say. */
bool live_has_children(int pid, int thread);

/* False if the thread has ended instead, which is left for the caller's own wait to collect. */
bool live_await_stop(int thread, int *status);

/* Attaches to the thread and stops it. Any signal that it meets on the way is passed on.
 * On failure errno is EPERM if it is alive. */
bool live_stop(int thread);

#endif
