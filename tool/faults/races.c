/* A local static without thread safety sets its flag when its initializer is done. If two threads
 * each set it, both found it clear, and both ran the initializer. */
#include "binary/model/bare_guards.h"
#include "faults/coverage.h"
#include "faults/modules.h"
#include "faults/rules.h"
#include "faults/stacks.h"
#include "faults/words.h"

#include <inttypes.h>

static void *list_bare_guards(struct model *model)
{
    return bare_guards_find(model->binary);
}

void races_plan(struct scene *scene, struct mapping *mapping, GArray *plan)
{
    const GArray *guards =
        mapping_binary(mapping) ? model_fact(mapping->model, list_bare_guards) : NULL;
    for (unsigned i = 0; guards && i < guards->len; i++) {
        const struct bare_guard *guard = &g_array_index(guards, struct bare_guard, i);
        struct planned probe = {mapping->bias + guard->variable->guard, 1,
                                mapping->bias + guard->site, PLANNED_BARE_GUARD};
        g_hash_table_remove(scene->bare_guards, GSIZE_TO_POINTER(probe.start));
        if (guard->site)
            g_array_append_val(plan, probe);
        else if (!guard->variable->destructor)
            coverage_add_module_gap(
                scene, mapping, false,
                "a static without thread safety could not be watched for races");
    }
}

static void add_initialization(struct scene *scene, struct finding *finding, const char *when,
                               const struct record *record)
{
    finding_add_note(
        finding, TEXT(scene, "initialized %s by thread %" PRIu32, when, record->thread), NOWHERE,
        record->kind == RECORD_BARE_GUARD ? stack_describe(scene, snapshot_of(scene, record))
                                          : NULL);
}

void races_report(struct scene *scene, const struct subject *subject, const struct record *first,
                  const struct record *second)
{
    bool one_thread = first->thread == second->thread;
    struct finding *finding =
        finding_new(scene, one_thread ? FINDING_RECURSIVE_INIT : FINDING_RACY_INIT, subject,
                    one_thread ? "is initialized again from inside its own initializer"
                               : "is initialized by two threads at once");
    if (!finding)
        return;
    add_initialization(scene, finding, "once", first);
    add_initialization(scene, finding, "again", second);
    finding->cause = "It was compiled with -fno-threadsafe-statics, so nothing stops a second "
                     "caller while the first is in the initializer.";
    finding->fix = one_thread ? "Move the work that needs the variable out of its initializer."
                              : "Compile its file without that option, or use the variable once "
                                "before the threads start.";
}

void races_flag_set(struct scene *scene, const struct record *record)
{
    const struct record *first =
        g_hash_table_lookup(scene->bare_guards, GSIZE_TO_POINTER(record->a));
    struct subject subject = subject_at(scene, record->a, scene_place(scene, record));
    /* On one thread it may be a retry after an exception. */
    if (first && first->thread != record->thread)
        races_report(scene, &subject, first, record);
    g_hash_table_insert(scene->bare_guards, GSIZE_TO_POINTER(record->a), (void *)record);
}
