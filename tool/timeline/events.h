/* Turns one process's spans into events: whose they are, how they nest, and what each costs. */
#ifndef ONSET_TIMELINE_EVENTS_H
#define ONSET_TIMELINE_EVENTS_H

#include "timeline/timeline.h"

struct clock {
    uint64_t origin; /* in ticks */
    double ns_per_tick;
};

static inline uint64_t clock_time(const struct clock *clock, uint64_t ticks)
{
    return (uint64_t)((double)(ticks - MIN(ticks, clock->origin)) * clock->ns_per_tick);
}

/* Sets the events and counts of a life whose phases are known. */
void events_find(struct life *life, const struct history *history, const struct clock *clock);

/* For arrays of pointers: by start, and the outer one first. */
int events_compare(const void *left, const void *right);

#endif
