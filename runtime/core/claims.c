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

    if (!onset_claims_is_inline(depth) && !self->deep) {
        struct onset_deep_claims *deep = onset_port_reserve(sizeof *deep);
        if (!deep)
            onset_report_fatal("no memory to record nested initializers");
        /* Relaxed: see onset_claims_deep. */
        __atomic_store_n(&self->deep, deep, __ATOMIC_RELAXED);
    }
    return depth;
}

static bool is_deep(size_t depth)
{
    return depth > 0 && !onset_claims_is_inline(depth - 1);
}

bool onset_claims_fill_hole(struct onset_thread *self, struct onset_claim claim)
{
    size_t depth = onset_claims_depth(self);
    /* A signal handler must leave the frozen claims of a wait as they are. Relaxed: only this
       thread writes it. */
    if (!is_deep(depth) || __atomic_load_n(&self->awaited, __ATOMIC_RELAXED))
        return false;

    /* Relaxed throughout: a wrong estimate costs one search, or leaves a hole unused. */
    size_t *holes = &onset_claims_deep(self)->holes;
    size_t estimate = __atomic_load_n(holes, __ATOMIC_RELAXED);
    if (estimate <= depth / 2)
        return false;
    onset_once_t *hole = onset_claims_hole(self);
    size_t index = onset_claims_find(self, depth, hole);
    __atomic_store_n(holes, index < depth ? estimate - 1 : 0, __ATOMIC_RELAXED);

    /* Release, as in a push. It fails if a signal handler has trimmed the hole away. */
    if (index == depth ||
        !__atomic_compare_exchange_n(&onset_claims_at(self, index)->guard, &hole, claim.guard,
                                     false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        return false;
    onset_claims_at(self, index)->label = claim.label;
    return true;
}

/* Claims mostly end newest first or in the order in which they began. So this looks down from the
   top, and to both sides of the last find. */
static size_t find_among_many(struct onset_thread *thread, size_t depth, const onset_once_t *guard)
{
    if (onset_claims_guard(thread, depth - 1) == guard)
        return depth - 1;
    /* Relaxed throughout: any value will do. */
    size_t *last_found = &onset_claims_deep(thread)->last_found;
    size_t middle = __atomic_load_n(last_found, __ATOMIC_RELAXED);
    if (middle >= depth)
        middle = 0;
    for (size_t step = 0; step <= middle || middle + 2 * step < depth; step++) {
        const size_t places[] = {depth - 1 - step, middle + step, middle - step};
        for (size_t which = 0; which < sizeof places / sizeof *places; which++) {
            if (places[which] < depth && onset_claims_guard(thread, places[which]) == guard) {
                __atomic_store_n(last_found, places[which], __ATOMIC_RELAXED);
                return places[which];
            }
        }
    }
    return depth;
}

size_t onset_claims_find(struct onset_thread *thread, size_t depth, const onset_once_t *guard)
{
    if (is_deep(depth))
        return find_among_many(thread, depth, guard);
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
    /* The top one will be trimmed. Relaxed: see onset_claims_fill_hole. */
    if (is_deep(depth) && index < depth - 1)
        __atomic_fetch_add(&onset_claims_deep(thread)->holes, 1, __ATOMIC_RELAXED);
}
