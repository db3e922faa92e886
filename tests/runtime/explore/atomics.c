/* Scheduling points, and the happens-before order that the named memory orders really give. Only
   guards and the counter of stamps carry it here, so nothing else may be needed to publish. */
#include "explore.h"

/* The variables whose initializers happen before an acquire of this address. */
static unsigned *released_at(const void *address)
{
    for (int variable = 0; variable < MAX_VARIABLES; variable++)
        if (address == &world.guards[variable])
            return &world.released_at_guard[variable];
    for (int module = 0; module < MODULES; module++)
        if (address == &world.processes[module].stamps)
            return &world.released_at_stamps[module];
    return NULL;
}

static bool acquires(int order)
{
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static bool releases(int order)
{
    return order != __ATOMIC_RELAXED && order != __ATOMIC_ACQUIRE;
}

static void read_from(const void *address, int order)
{
    const unsigned *released = released_at(address);
    if (released && acquires(order))
        world.has_seen[current] |= *released;
}

/* A read-modify-write continues the release sequence that it reads from. */
static void update(const void *address, int order)
{
    unsigned *released = released_at(address);
    read_from(address, order);
    if (released && releases(order))
        *released |= world.has_seen[current];
}

void before_load(const void *address, int order)
{
    /* Nothing that another thread does can change what a thread reads from its own claims. */
    const struct onset_thread *own = &world.records[current];
    if (address < (const void *)own || address >= (const void *)&own->last_blocker)
        (void)choose(1);
    read_from(address, order);
}

void before_store(const void *address, int order)
{
    (void)choose(1);
    unsigned *released = released_at(address);
    if (released)
        *released = releases(order) ? world.has_seen[current] : 0;
}

void before_update(const void *address, int order)
{
    (void)choose(1);
    update(address, order);
}

void before_compare(const void *address, const void *expected, int success, int failure)
{
    (void)choose(1);
    if (released_at(address) && *(const uint32_t *)address == *(const uint32_t *)expected)
        update(address, success);
    else
        read_from(address, failure);
}
