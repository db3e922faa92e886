#include "translate/shadow.h"

enum { LEVELS = 5, ADDRESS_BITS = 48, IS_NODE = 1 };
static const uint8_t shifts[LEVELS + 1] = {ADDRESS_BITS,   SHADOW_SHIFT_0, SHADOW_SHIFT_1,
                                           SHADOW_SHIFT_2, SHADOW_SHIFT_3, 0};
static const uintptr_t address_limit = (uintptr_t)1 << ADDRESS_BITS;

/* Each entry is a target, or a node of the next level with IS_NODE added. Nodes are never freed. */
__attribute__((visibility("hidden"))) uintptr_t shadow_root[1 << (ADDRESS_BITS - SHADOW_SHIFT_0)];
uint32_t shadow_epoch = 1;

static size_t width_of(unsigned level)
{
    return (size_t)1 << (shifts[level] - shifts[level + 1]);
}

static uintptr_t *entry_for(uintptr_t *node, unsigned level, uintptr_t address)
{
    return &node[address >> shifts[level + 1] & (width_of(level) - 1)];
}

static bool split(uintptr_t *entry, unsigned level)
{
    uintptr_t *node = allocate(width_of(level) * sizeof *node);
    for (size_t index = 0; node && *entry && index < width_of(level); index++)
        node[index] = *entry;
    /* Release: pairs with the acquire in find, and with the checks' own loads. */
    if (node)
        __atomic_store_n(entry, (uintptr_t)node + IS_NODE, __ATOMIC_RELEASE);
    return node;
}

static bool fill(uintptr_t *node, unsigned level, uintptr_t start, uintptr_t end, uintptr_t value)
{
    uintptr_t span = (uintptr_t)1 << shifts[level + 1];
    bool is_complete = true;
    for (uintptr_t stop; start < end; start = stop) {
        stop = (start | (span - 1)) + 1;
        stop = stop < end ? stop : end;
        uintptr_t *entry = entry_for(node, level, start);
        if (*entry == value)
            continue;
        if (*entry & IS_NODE || (stop - start < span && split(entry, level + 1))) {
            is_complete &= fill((uintptr_t *)(*entry - IS_NODE), level + 1, start, stop, value);
        } else {
            /* If it could not be split, watching too little is the safe mistake. */
            is_complete &= stop - start == span;
            __atomic_store_n(entry, stop - start == span ? value : 0, __ATOMIC_RELEASE);
        }
    }
    return is_complete;
}

bool shadow_set(uintptr_t start, uintptr_t end, struct target *target)
{
    return fill(shadow_root, 0, start, end < address_limit ? end : address_limit,
                (uintptr_t)target);
}

static struct target *find(uintptr_t address, uintptr_t *until)
{
    uintptr_t value = (uintptr_t)shadow_root + IS_NODE;
    unsigned level = 0;
    for (; value & IS_NODE; level++)
        value = __atomic_load_n(entry_for((uintptr_t *)(value - IS_NODE), level, address),
                                __ATOMIC_ACQUIRE);
    *until = (address | (((uintptr_t)1 << shifts[level]) - 1)) + 1;
    return (struct target *)value;
}

struct target *shadow_at(uintptr_t address)
{
    uintptr_t until;
    return address < address_limit ? find(address, &until) : NULL;
}

struct target *shadow_next(uintptr_t *address, uintptr_t end, uintptr_t *until)
{
    for (; *address < end && *address < address_limit; *address = *until) {
        struct target *target = find(*address, until);
        if (target)
            return target;
    }
    return NULL;
}
