/* What ran in a run, when, and at what cost. Times are nanoseconds from the run's start. */
#ifndef ONSET_TIMELINE_TIMELINE_H
#define ONSET_TIMELINE_TIMELINE_H

#include "run/recording/history.h"

enum phase { PHASE_LOADING, PHASE_INITIALIZERS, PHASE_MAIN, PHASE_EXIT, PHASES };

enum event_kind {
    EVENT_INITIALIZER,
    EVENT_FIRST_USE,
    EVENT_DESTRUCTOR, /* or a finalizer, or an exit handler */
    EVENT_WAIT,       /* for another thread's first use */
    EVENT_LOAD,       /* what a dlopen does before its first initializer */
    EVENT_KINDS,
};

/* Over several runs, each is a median. */
struct cost {
    uint64_t wall;
    uint64_t self, faults; /* without those of the events inside it */
};

struct event {
    enum event_kind kind;
    enum outcome outcome;
    enum phase phase; /* in which it began */
    uint32_t thread;
    unsigned depth;
    uint64_t start, end;
    struct cost cost;
    struct life *life;
    const struct span *span;       /* NULL for a load */
    const struct mapping *mapping; /* whose code or variable it is; NULL if nobody's */
    struct event *outer;           /* what its thread was in */
    struct event *awaited;         /* of a wait, if that was seen */
    GPtrArray *waits;              /* for a first use: of struct event, or NULL */

    /* See naming.h. */
    const char *name;
    const char *function; /* of a handler that is named after its variable */
    struct location location;
    const struct routine *routine; /* of an initializer or finalizer that the model has */
};

enum ending {
    ENDING_EXITED,
    ENDING_KILLED,
    ENDING_REPLACED, /* by an exec */
    ENDING_VANISHED, /* a child, whose status only its parent learns */
    ENDING_UNSEEN,   /* it outlived the program, or the recording */
};

/* A process of the history that is worth showing. */
struct life {
    const struct process *process;
    const char *executable; /* or "" */
    unsigned number;        /* its index in the timeline */
    enum ending ending;
    int code;                    /* the exit status, or the signal */
    enum phase last_phase;       /* in which it ended */
    uint64_t starts[PHASES + 1]; /* the last is its end */
    /* Over several runs, each is a median. Start-up is all that comes before main. */
    uint64_t phases[PHASES], startup, total;
    GPtrArray *events; /* by start */
    unsigned counts[EVENT_KINDS];
};

struct timeline {
    const struct history *history;
    const char *command;
    GPtrArray *lives;  /* by start */
    GPtrArray *events; /* of all lives, by start */
    GPtrArray *notes;  /* of char: what it lacks, and why */
    int wait_status;
    unsigned runs;
    bool counts_faults;
    GStringChunk *strings;
};

/* How the command saw its own child end. */
struct last_sight {
    int pid, wait_status;
    uint64_t ticks;
};

/* The history must be closed, and outlive the result. */
struct timeline *timeline_new(const struct history *history, struct last_sight sight);
void timeline_free(struct timeline *timeline);

/* The life that took longest to reach main. */
const struct life *timeline_slowest_start(const struct timeline *timeline);

/* A budget of 0 is none. */
static inline bool timeline_is_within_budget(const struct timeline *timeline, uint64_t budget)
{
    return budget == 0 || timeline_slowest_start(timeline)->startup <= budget;
}

static inline bool event_has_faults(const struct timeline *timeline, const struct event *event)
{
    return timeline->counts_faults && event->kind <= EVENT_FIRST_USE && event->span->end;
}

static inline const char *event_module(const struct event *event)
{
    return event->mapping ? event->mapping->model->path : event->life->executable;
}

#endif
