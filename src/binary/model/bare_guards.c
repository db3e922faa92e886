#include "binary/model/bare_guards.h"

#include "binary/code/flow.h"
#include "binary/code/references.h"
#include "binary/code/x86.h"

enum { JUMP_SIZE = 5 };

struct search {
    struct binary *binary;
    GArray *found;
    GHashTable *examined; /* functions, by address */
    struct range function;
};

static uint64_t roomy_site_before(const struct search *search, uint64_t store)
{
    uint64_t site = 0;
    struct instruction instruction;
    for (uint64_t at = search->function.start; at <= store; at += instruction.length) {
        if (!x86_decode(search->binary->image, at, &instruction))
            return 0;
        if (instruction.operation >= OP_CALL)
            site = instruction.operation == OP_CALL && is_direct(&instruction) ? at : 0;
        else if (instruction.length >= JUMP_SIZE && instruction.operation != OP_NOTHING)
            site = at;
        if (at == store)
            return site;
    }
    return 0;
}

static void observe(const struct effect *effect, void *context)
{
    struct search *search = context;
    const struct extent *extent =
        effect->kind == EFFECT_STORE ? binary_extent_at(search->binary, effect->place.start) : NULL;
    if (!extent || !extent->guard || !extent->variable ||
        extent->variable->init != INIT_FIRST_USE_UNSAFE)
        return;
    /* A store in a part that the compiler split off is found with that part. */
    if (range_contains(search->function, effect->site)) {
        struct bare_guard guard = {extent->variable, roomy_site_before(search, effect->site)};
        g_array_append_val(search->found, guard);
    }
}

static void follow_lead(uint64_t site, uint64_t guard, void *context)
{
    (void)guard;
    struct search *search = context;
    search->function = code_function_at(&search->binary->code, site);
    if (search->function.size > 0 &&
        g_hash_table_add(search->examined, GSIZE_TO_POINTER(search->function.start)))
        flow_run(&search->binary->code, search->function, NULL, observe, search);
}

GArray *bare_guards_find(struct binary *binary)
{
    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < binary->extents->len; i++) {
        const struct extent *extent = &g_array_index(binary->extents, struct extent, i);
        if (extent->guard && extent->variable && extent->variable->init == INIT_FIRST_USE_UNSAFE)
            g_array_append_val(flags, extent->range.start);
    }
    g_autoptr(GHashTable) examined = g_hash_table_new(NULL, NULL);
    struct search search = {
        binary, g_array_new(false, false, sizeof(struct bare_guard)), examined, {0}};
    if (flags->len > 0)
        references_find(&binary->relocations, flags, follow_lead, &search);
    return search.found;
}
