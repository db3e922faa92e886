#include "slots.h"

#include "port/port.h"
#include "report.h"

#include <sys/mman.h>

enum {
    TABLES = 10, /* each four times the last: more slots than Linux allows threads */
    PROBES = 8,  /* the slots that are open to one thread in each table */
};

struct onset_slot onset_first_table[1 << ONSET_FIRST_TABLE_BITS];
static struct onset_slot *tables[TABLES] = {onset_first_table};

static unsigned bits_of(unsigned level)
{
    return ONSET_FIRST_TABLE_BITS + 2 * level;
}

static size_t size_of(unsigned level)
{
    return (size_t)1 << bits_of(level);
}

static struct onset_slot *table_at(unsigned level)
{
    /* Sequentially consistent, as ring.c needs: pairs with the exchange in add_table. */
    return level < TABLES ? __atomic_load_n(&tables[level], __ATOMIC_SEQ_CST) : NULL;
}

static void add_table(unsigned level)
{
    size_t size = size_of(level) * sizeof(struct onset_slot);
    struct onset_slot *table = level < TABLES ? onset_port_reserve(size) : NULL;
    if (!table)
        onset_report_fatal("no memory to record another thread");
    struct onset_slot *missing = NULL;
    /* Sequentially consistent: pairs with the load in table_at. */
    if (!__atomic_compare_exchange_n(&tables[level], &missing, table, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        munmap(table, size);
}

struct onset_slot *onset_slots_next(struct onset_slot *previous)
{
    if (!previous)
        return onset_first_table;
    unsigned level = 0;
    while ((uintptr_t)previous - (uintptr_t)table_at(level) >= size_of(level) * sizeof *previous)
        level++;
    return previous + 1 < table_at(level) + size_of(level) ? previous + 1 : table_at(level + 1);
}

/* The first slot that holds `owner` among those open to `identity`. Adds a table for a free one. */
static struct onset_slot *probe(uintptr_t identity, uintptr_t owner)
{
    for (unsigned level = 0;; level++) {
        if (!table_at(level) && owner)
            return NULL;
        if (!table_at(level))
            add_table(level);
        size_t home = onset_slot_hash(identity, bits_of(level));
        for (size_t step = 0; step < PROBES; step++) {
            struct onset_slot *slot = &table_at(level)[(home + step) % size_of(level)];
            /* Relaxed: it is the caller's own value, or onset_slots_take goes on to acquire it. */
            if (__atomic_load_n(&slot->owner, __ATOMIC_RELAXED) == owner)
                return slot;
        }
    }
}

/* Under ThreadSanitizer the odd value defeats onset_port_self_quickly, so that the inline paths
   need no annotations. */
static uintptr_t owner_value(uintptr_t identity)
{
    return __tsan_acquire ? identity + 1 : identity;
}

struct onset_slot *onset_slots_find(uintptr_t identity)
{
    return probe(identity, owner_value(identity));
}

struct onset_slot *onset_slots_take(uintptr_t identity)
{
    for (;;) {
        struct onset_slot *slot = probe(identity, 0);
        uintptr_t nobody = 0;
        /* Acquire: pairs with the release in onset_slots_free. */
        if (__atomic_compare_exchange_n(&slot->owner, &nobody, owner_value(identity), false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return slot;
    }
}

void onset_slots_free(struct onset_slot *slot)
{
    slot->newest_cleanup = NULL;
    slot->unloading_module = NULL;
    slot->forking_from = 0;
    slot->being_watched = false;
    /* Relaxed: the thread has ended, and registers nothing. */
    __atomic_store_n(&slot->registering, false, __ATOMIC_RELAXED);
    /* Release: pairs with the acquire in onset_slots_take. */
    __atomic_store_n(&slot->owner, 0, __ATOMIC_RELEASE);
}
