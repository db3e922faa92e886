/* Where a use of a destroyed thread-local shows, and what to say of it. */
#include "faults/rules.h"
#include "faults/words.h"

/* Of uint64_t, in order. */
static void *list_file_guards(struct model *model)
{
    const GArray *extents = model->binary->extents;
    GArray *guards = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        if (!extent->variable)
            g_array_append_val(guards, extent->range.start);
    }
    return guards;
}

/* A file's thread-locals share one flag, which lies among them. 0 if there is none. */
static uint64_t nearest_file_guard(struct model *model, struct range range)
{
    const GArray *guards = model_fact(model, list_file_guards);
    size_t count = count_up_to(guards->data, guards->len, sizeof(uint64_t), range.start);
    uint64_t below = count > 0 ? g_array_index(guards, uint64_t, count - 1) : 0;
    uint64_t above = count < guards->len ? g_array_index(guards, uint64_t, count) : 0;
    return above && above - (range.start + range.size) <= range.start - below ? above : below;
}

uint64_t thread_local_guard(const struct subject *subject)
{
    const struct variable *variable = subject->variable;
    uint64_t guard = variable->guard ? variable->guard
                                     : nearest_file_guard(subject->mapping->model, variable->range);
    return guard ? subject->range.start + (guard - variable->range.start) : 0;
}

void thread_local_used(struct scene *scene, const struct subject *subject,
                       const struct record *access)
{
    struct finding *finding =
        finding_new(scene, FINDING_USE_AFTER_DESTROY, subject, "is used after it is destroyed");
    if (!finding)
        return;
    struct sighting sighting = scene_sighting(scene, access);
    finding_add_access(scene, finding, sighting);
    if (sighting.during && sighting.during->kind == SPAN_THREAD_EXIT_HANDLER)
        finding->cause = "A thread's thread-locals die in reverse order of first use, and this one "
                         "was first used later than its user.";
    else if (sighting.during)
        finding->cause =
            "Exit destroys the calling thread's thread-locals before any static or exit handler.";
    else
        finding->cause = "A thread's thread-locals die before its key destructors run.";
    finding->fix = TEXT(scene,
                        "Do not use `%s` there, or make it a thread_local pointer or plain struct, "
                        "which has no destructor.",
                        finding->variable);
}
