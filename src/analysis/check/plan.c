/* Chooses what the agent watches while modules start: each variable that an initializer constructs,
 * at the address that the loader has bound it to. */
#include "analysis/check/live.h"
#include "analysis/check/modules.h"
#include "analysis/check/rules.h"
#include "binary/dwarf/statements.h"
#include "binary/model/paths.h"

#include <string.h>

struct planner {
    struct scene *scene;
    int thread;
    uint64_t batch;
    GArray *writable;
    GPtrArray *objects; /* the new ones */
};

uint64_t subject_initializer(const struct subject *subject)
{
    const struct routine *routine = subject->variable ? subject->variable->initializer : NULL;
    return routine ? subject->mapping->bias + routine->address : 0;
}

/* From each address that the module reaches through its GOT, to the slot. */
static GHashTable *slots_by_value(struct checker *checker, struct model *model)
{
    struct module_facts *facts = module_facts(checker, model);
    if (facts->slots)
        return facts->slots;
    const GArray *slots = model->binary->relocations.slots;
    facts->slots = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < slots->len; i++) {
        const struct slot *slot = &g_array_index(slots, struct slot, i);
        g_hash_table_insert(facts->slots, GSIZE_TO_POINTER(slot->value),
                            GSIZE_TO_POINTER(slot->address));
    }
    return facts->slots;
}

struct range bound_range(struct scene *scene, int thread, const struct mapping *mapping,
                         struct range range)
{
    GHashTable *slots = slots_by_value(scene->checker, mapping->model);
    uint64_t slot = GPOINTER_TO_SIZE(g_hash_table_lookup(slots, GSIZE_TO_POINTER(range.start)));
    uint64_t bound = 0;
    if (!slot || !live_read(thread, mapping->bias + slot, &bound, sizeof bound) || !bound)
        bound = mapping->bias + range.start;
    return (struct range){bound, range.size};
}

static struct object *add_object(struct planner *planner, struct subject subject)
{
    struct scene *scene = planner->scene;
    struct object *known = subject_tree_find(scene->objects, subject.range.start);
    if (known) {
        if (known->subject.mapping != subject.mapping && !known->twin.mapping)
            known->twin = subject;
        if (known->twin.mapping == subject.mapping)
            startup_expect(scene, known, &known->twin);
        return NULL;
    }
    struct mapping *home = scene_mapping_at(scene, subject.range.start);
    if (GPOINTER_TO_SIZE(g_hash_table_lookup(scene->checker->batches, home)) != planner->batch ||
        !ranges_cover(planner->writable, subject.range))
        return NULL;
    struct object *object = g_new(struct object, 1);
    *object = (struct object){.subject = subject};
    g_tree_insert(scene->objects, GSIZE_TO_POINTER(subject.range.start), object);
    g_ptr_array_add(planner->objects, object);
    startup_expect(scene, object, &object->subject);
    return object;
}

/* Without debug information, an inlined setter's stores look like initialization. That is the
 * likelier reading if they store a constant, or go to something that has a value in the file. */
static bool may_be_merely_assigned(const struct binary *binary, const struct variable *variable,
                                   struct range range)
{
    if (binary->debug || variable->guard || variable->claim == CLAIM_PROVEN)
        return false;
    const uint8_t *bytes = image_bytes(binary->image, range.start, range.size);
    return variable->claim == CLAIM_CONSTANT ||
           (bytes && (bytes[0] || memcmp(bytes, bytes + 1, range.size - 1) != 0));
}

bool object_is_surely_initialized(const struct object *object)
{
    struct binary *binary = object->subject.mapping->model->binary;
    const struct variable *variable = object->subject.variable;
    if (object->is_stream || variable->guard || variable->claim == CLAIM_PROVEN)
        return true;
    if (binary->debug) {
        struct statement statement = statement_at(binary->debug, &binary->code, variable->site);
        if (statement_judge(binary->debug, &statement, variable->range.start, false) ==
            VERDICT_CONFIRMED)
            return true;
    }
    /* A routine that plainly assigns to other variables has setters inlined in it. These store to a
     * scalar as a definition does, but to a table only here and there. */
    bool has_setters = !binary->debug && variable->initializer->assigns->len > 0;
    if (has_setters && variable->range.size <= sizeof(uint64_t))
        return false;
    return !paths_can_avoid(binary, variable, has_setters);
}

static void add_variables(struct planner *planner, struct mapping *mapping,
                          const struct binary *binary)
{
    unsigned count = 0;
    for (unsigned i = 0; i < binary->extents->len; i++) {
        const struct extent *extent = &g_array_index(binary->extents, struct extent, i);
        struct variable *variable = extent->variable;
        if (extent->guard || extent->range.size == 0 || variable->init != INIT_STARTUP ||
            !variable->initializer || variable->macro || variable->thread_local ||
            variable_is_system(variable))
            continue;
        if (may_be_merely_assigned(binary, variable, extent->range))
            continue;
        count++;
        add_object(planner,
                   (struct subject){
                       mapping, variable,
                       bound_range(planner->scene, planner->thread, mapping, extent->range), NULL});
    }
    struct module_facts *facts = module_facts(planner->scene->checker, mapping->model);
    facts->watched = MAX(facts->watched, count);
}

/* Until libstdc++ 13 these are built by the first std::ios_base::Init of any file, and not by an
 * initializer of their own. */
static void add_streams(struct planner *planner, struct mapping *mapping)
{
    static const char *const symbols[] = {"_ZSt3cin",   "_ZSt4cout",  "_ZSt4cerr",
                                          "_ZSt4clog",  "_ZSt4wcin",  "_ZSt5wcout",
                                          "_ZSt5wcerr", "_ZSt5wclog", NULL};
    bool is_library = strstr(mapping->model->path, "/libstdc++.so");
    const struct binary *binary =
        is_library ? model_binary(mapping->model) : mapping_binary(mapping);
    for (unsigned i = 0; binary && i < binary->variables->len; i++) {
        struct variable *variable = binary->variables->pdata[i];
        if (!g_str_has_prefix(variable->symbol, "_ZSt") ||
            !g_strv_contains(symbols, variable->symbol))
            continue;
        struct object *object = add_object(
            planner,
            (struct subject){mapping, variable,
                             bound_range(planner->scene, planner->thread, mapping, variable->range),
                             NULL});
        if (object)
            object->is_stream = true;
    }
}

static bool is_merged(const struct routine *routine)
{
    return routine && routine->symbol && g_str_has_prefix(routine->symbol, "_sub_I_");
}

static GArray *plan_for(const GPtrArray *objects)
{
    GArray *plan = g_array_new(false, false, sizeof(struct planned));
    for (unsigned i = 0; i < objects->len; i++) {
        struct object *object = objects->pdata[i];
        object->is_merged = is_merged(object->subject.variable->initializer);
        struct planned planned = {object->subject.range.start, object->subject.range.size,
                                  subject_initializer(&object->subject),
                                  object->is_stream   ? PLANNED_FIRST_ACCESS
                                  : object->is_merged ? PLANNED_MERGED
                                                      : 0};
        g_array_append_val(plan, planned);
    }
    g_array_sort(plan, compare_addresses);
    return plan;
}

GArray *startup_plan(struct scene *scene, const struct record *request)
{
    const GPtrArray *mappings = scene->process->mappings;
    unsigned first = scene->planned_mappings;
    scene->planned_mappings = mappings->len;
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (unsigned i = first; i < mappings->len; i++) {
        if (((const struct mapping *)mappings->pdata[i])->unloaded_at != NEVER)
            continue;
        g_ptr_array_add(fresh, mappings->pdata[i]);
        g_hash_table_insert(scene->checker->batches, mappings->pdata[i],
                            GSIZE_TO_POINTER(scene_place(scene, request)));
    }
    if (scene_has_sanitizer(scene))
        return NULL;

    g_autoptr(GArray) writable = live_memory((int)request->thread, "rw-p");
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    struct planner planner = {scene, (int)request->thread, scene_place(scene, request), writable,
                              objects};
    for (unsigned i = 0; i < fresh->len; i++) {
        const struct binary *binary = mapping_binary(fresh->pdata[i]);
        if (binary)
            add_variables(&planner, fresh->pdata[i], binary);
        add_streams(&planner, fresh->pdata[i]);
    }
    GArray *plan = plan_for(objects);
    for (unsigned i = 0; i < fresh->len; i++)
        races_plan(scene, fresh->pdata[i], plan);
    return plan;
}
