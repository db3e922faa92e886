/* Which thread-local a destructor was for, and what to say if it is used after that. */
#include "analysis/check/modules.h"
#include "analysis/check/rules.h"
#include "analysis/check/words.h"
#include "analysis/spans.h"

#include <string.h>

struct subject thread_local_destroyed(struct scene *scene, const struct record *request)
{
    const struct registration *registration = g_hash_table_lookup(
        scene->checker->history->registration_by_place, GSIZE_TO_POINTER(request->a));
    if (!registration)
        return (struct subject){0};
    uint64_t offset;
    memcpy(&offset, record_data(request), sizeof offset);
    const struct registered *details = record_data(registration->record);
    struct mapping *mapping = scene_mapping_at(scene, details->module);
    const struct binary *binary = mapping_binary(mapping);
    const struct extent *extent = binary ? binary_extent_at(binary, TLS_BASE + offset) : NULL;
    if (!extent || extent->guard || extent->range.start != TLS_BASE + offset ||
        extent->variable->macro || scene_has_sanitizer(scene))
        return (struct subject){0};
    return (struct subject){
        mapping, extent->variable, {registration->record->b, extent->range.size}, NULL};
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
