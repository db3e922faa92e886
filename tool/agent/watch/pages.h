/*
 * The pages that hold watched variables.
 *
 * A page is closed by moving it to an alias, a fixed distance away, and leaving a hole that faults.
 * A faulting instruction is then run against the alias, so the page never opens for other threads.
 * The inside of a variable that fills whole pages is only protected, and opens at its first use.
 *
 * Invariant: a page's contents are in exactly one of the two places, and the other one faults.
 * Callers hold pages_lock.
 */
#ifndef ONSET_AGENT_PAGES_H
#define ONSET_AGENT_PAGES_H

#include "recording.h"
#include "system.h"

struct watched {
    struct planned plan;
    bool active;
    uint32_t read_epoch, write_epoch; /* when each was last recorded */
    uint32_t records, own_records;
    uint64_t instructions; /* a filter of those that have been recorded */
};

struct region {
    uintptr_t start, end;
    bool interior;     /* all of it is in one variable */
    bool forgotten;    /* it is the program's again, for good */
    int protection;    /* at its own address, now */
    int allowed;       /* the same, until the next epoch */
    uint32_t watchers; /* active variables in it */
    uint32_t pins;     /* system calls and single steps that need it open */
    uint32_t faults, fault_epoch;
};

/* Regions that lie close together, and share one distance to their aliases. */
struct zone {
    struct zone *older;
    size_t size; /* of this and the two arrays */
    uint64_t serial;
    uintptr_t start, end;
    intptr_t to_alias;
    struct watched *variables;
    struct region *regions;
    size_t variable_count, region_count;
    uint8_t *stubs, *next_stub, *stubs_end; /* for displace.c */
};

/* What was pinned, to be given back. Zones that came later were not. */
struct pin {
    uintptr_t start, end;
    uint64_t newest_zone;
};

extern struct zone *zones;

/* Adds variables, sorted by address, not yet active. */
void pages_add(const struct planned *plan, size_t count);

/* Opens every page. The zones stay, empty, for threads that are still in their stubs. */
void pages_clear(void);

/* Frees the empty zones. Every thread must have been dismissed since. */
void pages_release(void);

/* NULL if there is none. `its_zone` may be NULL. */
struct region *pages_region_at(uintptr_t address, struct zone **its_zone);

bool pages_overlap(uintptr_t start, uintptr_t end);

/* How often any page has opened or closed. */
uint64_t pages_changes(void);

/* The first variable that ends after `address` and starts before `end`, or NULL. */
struct watched *pages_variable_in(uintptr_t address, uintptr_t end);

void pages_set_active(struct watched *variable, bool active);

/* Grants an access to the region until pages_end_epoch. */
void pages_allow(struct zone *zone, struct region *region, int protection);
bool pages_have_allowances(void);
void pages_end_epoch(void);

struct pin pages_pin(uintptr_t start, uintptr_t end);
void pages_unpin(struct pin pin);

/* Opens a range for good. Returns whether any of it was watched. */
bool pages_forget(uintptr_t start, uintptr_t end);
/* The same for memory that the program has taken charge of, and records the gap. */
void pages_leave_alone(uintptr_t start, uintptr_t end);

/* Where the byte at `address` can be read now, unless it is in a closed interior. */
uintptr_t pages_view(uintptr_t address);

/* In the child of a fork, whose other threads took their system calls with them. */
void pages_drop_pins(void);

#endif
