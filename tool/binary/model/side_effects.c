#include "binary/model/side_effects.h"

#include "binary/dwarf/definitions.h"
#include "binary/names.h"

static bool may_hide_variables(struct binary *binary, const struct routine *routine,
                               const struct activity *activity)
{
    struct unit *unit = binary->debug ? debug_info_unit_at(binary->debug, routine->address) : NULL;
    return routine->symbol && !activity->unoptimized &&
           !(unit && definitions_are_complete(binary->debug, unit));
}

/* From the first touch of an object to the registration of its destructor, its constructor runs. */
static GArray *find_constructions(const struct routine *routine, const struct activity *activity)
{
    GArray *times = g_array_new(false, false, sizeof(struct range));
    for (unsigned i = 0; i < activity->touches->len; i++) {
        const struct touch *touch = activity->touches->pdata[i];
        struct range time = {touch->claimed_at, touch->registered_at - touch->claimed_at};
        if (touch->variable->initializer == routine && touch->claimed_at &&
            touch->claimed_at < touch->registered_at)
            g_array_append_val(times, time);
    }
    g_array_sort(times, compare_addresses);
    return times;
}

static bool serves_its_target(const struct routine *routine, const struct deed *deed)
{
    const struct touch *target = deed->target;
    if (!target || target->variable->initializer != routine ||
        (target->registered_at && deed->time > target->registered_at))
        return false;
    /* A definition writes a table from end to end. Stores here and there may be registrations. */
    bool filled = target->written.size > target->variable->range.size / 4 * 3;
    return !target->variable->uncertain || filled || deed->is_call ||
           deed->time == target->claimed_at;
}

/* The making and unmaking of temporaries, which comes and goes with the optimizer's inlining. */
static bool is_plumbing(const struct deed *deed)
{
    const struct callee *callee = deed->callee;
    if (!callee || !callee->name) /* a jump to no symbol leads into or out of a cold part */
        return callee && deed->is_jump;
    return name_only_handles_memory(callee->name) ||
           (!deed->on_lasting_object &&
            (callee->role == ROLE_FILL || name_is_in_std(callee->name)));
}

void side_effects_find(struct binary *binary, struct routine *routine,
                       const struct activity *activity)
{
    if (!may_hide_variables(binary, routine, activity))
        return;
    routine->side_effects = g_array_new(false, false, sizeof(struct side_effect));
    g_autoptr(GArray) constructions = find_constructions(routine, activity);
    g_autoptr(GHashTable) seen = address_table_new(NULL);
    for (unsigned i = 0; i < activity->deeds->len; i++) {
        const struct deed *deed = &g_array_index(activity->deeds, struct deed, i);
        if (!g_hash_table_add(seen, address_key(deed->site)) || deed->in_cleanup ||
            is_plumbing(deed) || serves_its_target(routine, deed) ||
            element_around(constructions, sizeof(struct range), deed->time))
            continue;
        struct side_effect effect = {deed->is_call ? NULL : deed->target->variable,
                                     deed->callee ? deed->callee->name : NULL};
        g_array_append_val(routine->side_effects, effect);
    }
}
