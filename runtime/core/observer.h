/*
 * How `onset trace` and `onset check` see the C forms, even in a stripped program: an ELF note
 * leads their agent to a pointer, which it sets before any initializer runs. The agent includes
 * this header, and other releases' programs carry it, so nothing in it may change.
 */
#ifndef ONSET_OBSERVER_H
#define ONSET_OBSERVER_H

/* The note holds the distance, as 32 bits, from its own contents to the pointer. */
#define ONSET_NOTE_NAME "Onset"
#define ONSET_NOTE_OBSERVER 1

enum onset_event {
    ONSET_EVENT_WANTED, /* followed by one of the next two */
    ONSET_EVENT_CLAIMED,
    ONSET_EVENT_FOUND_DONE,
    ONSET_EVENT_PUBLISHING,
    ONSET_EVENT_ROLLING_BACK,
};

/* `label` comes with ONSET_EVENT_WANTED, if the variable has one. */
typedef void onset_observer_fn(enum onset_event event, const void *guard, const char *label);

#endif
