/* A thread-local is destroyed once its destructor has returned, until its thread ends. */
#include "faults/handlers.h"
#include "faults/reach.h"
#include "faults/rules.h"
#include "faults/words.h"

void thread_local_used(struct scene *scene, const struct record *access)
{
    struct subject subject = thread_local_destroyed(scene, access->a);
    if (!subject.mapping || access_is_incidental(scene, access))
        return;
    struct finding *finding =
        finding_new(scene, FINDING_USE_AFTER_DESTROY, &subject, "is used after it is destroyed");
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
