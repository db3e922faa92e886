#include "claims.h"

#include "port/port.h"
#include "report.h"

onset_once_t *onset_claims_held(struct onset_thread *thread, size_t index)
{
    onset_once_t *guard = onset_claims_guard(thread, index);
    return guard == onset_claims_hole(thread) ? NULL : guard;
}

size_t onset_claims_trim(struct onset_thread *self)
{
    size_t depth = onset_claims_depth(self);
    while (depth > 0 && onset_claims_guard(self, depth - 1) == onset_claims_hole(self))
        onset_claims_pop(self, --depth);
    return depth;
}

size_t onset_claims_reserve(struct onset_thread *self)
{
    size_t depth = onset_claims_trim(self);
    if (depth == ONSET_MAX_CLAIMS)
        onset_report_fatal(ONSET_TOO_MANY_CLAIMS);

    if (!onset_claims_is_inline(depth) && !self->deep_claims) {
        struct onset_claim *deep = onset_port_reserve(ONSET_MAX_CLAIMS * sizeof *deep);
        if (!deep)
            onset_report_fatal("no memory to record nested initializers");
        /* Relaxed: see onset_claims_at. */
        __atomic_store_n(&self->deep_claims, deep, __ATOMIC_RELAXED);
    }
    return depth;
}

size_t onset_claims_find(struct onset_thread *thread, size_t depth, const onset_once_t *guard)
{
    for (size_t index = depth; index-- > 0;)
        if (onset_claims_guard(thread, index) == guard)
            return index;
    return depth;
}

bool onset_claims_hold(struct onset_thread *thread, const onset_once_t *guard)
{
    size_t depth = onset_claims_depth(thread);
    return onset_claims_find(thread, depth, guard) < depth;
}

void onset_claims_remove(struct onset_thread *thread, onset_once_t *guard)
{
    size_t depth = onset_claims_depth(thread);
    size_t index = onset_claims_find(thread, depth, guard);
    if (index == depth)
        return;
    /* Relaxed: a hole publishes nothing. The exchange fails if the owner has reused the entry. */
    __atomic_compare_exchange_n(&onset_claims_at(thread, index)->guard, &guard,
                                onset_claims_hole(thread), false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}
