/* Which thread-local a destructor was for, and what to say if it is used after that. */
#include "analysis/check/modules.h"
#include "analysis/check/rules.h"
#include "analysis/check/words.h"
#include "analysis/run/spans.h"

struct subject thread_local_destroyed(struct scene *scene, const struct record *request)
{
    const struct registration *registration = g_hash_table_lookup(
        scene->checker->history->registration_by_place, GSIZE_TO_POINTER(request->a));
    if (!registration)
        return (struct subject){0};
    const struct record *record = registration->record;
    const struct tls_place *place = record_data(request);
    const struct registered *details = record_data(record);
    struct mapping *mapping = scene_mapping_at(scene, details->module);
    const struct binary *binary = mapping_binary(mapping);
    if (!binary || scene_has_sanitizer(scene) || teardown_is_empty(scene, record))
        return (struct subject){0};

    /* An array's destructor gets no address. The executable's block ends at the thread pointer. */
    struct variable *array =
        !record->b && mapping->flags & MODULE_EXECUTABLE
            ? binary_variable_by_stub(mapping_binary(mapping), record->a - mapping->bias)
            : NULL;
    if (array) {
        uint64_t start =
            place->thread_pointer - (binary->image->thread_pointer - array->range.start);
        return (struct subject){mapping, array, {start, array->range.size}, NULL};
    }
    const struct extent *extent = binary_extent_at(binary, TLS_BASE + place->offset);
    if (!extent || extent->guard || extent->range.start != TLS_BASE + place->offset ||
        extent->variable->macro)
        return (struct subject){0};
    return (struct subject){mapping, extent->variable, {record->b, extent->range.size}, NULL};
}

uint64_t thread_local_guard(const struct subject *subject)
{
    const struct variable *variable = subject->variable;
    const GArray *extents = subject->mapping->model->binary->extents;
    uint64_t guard = variable->guard;
    uint64_t nearest = variable->guard ? 0 : UINT64_MAX;
    /* A file's thread-locals share one flag, which lies among them. */
    for (unsigned i = extents->len; nearest > 0 && i-- > 0;) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        if (extent->range.start < TLS_BASE)
            break;
        uint64_t end = variable->range.start + variable->range.size;
        uint64_t distance = extent->range.start >= end
                                ? extent->range.start - end
                                : variable->range.start - extent->range.start;
        if (!extent->variable && distance < nearest) {
            nearest = distance;
            guard = extent->range.start;
        }
    }
    return guard ? subject->range.start + (guard - variable->range.start) : 0;
}

void thread_local_used(struct scene *scene, const struct subject *subject,
                       const struct record *access)
{
    struct finding *finding =
        finding_new(scene, FINDING_USE_AFTER_DESTROY, subject, "is used after it is destroyed");
    if (!finding)
        return;
    struct sighting sighting = {access, spans_innermost(scene->process, access->thread)};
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
