/* Why a variable had died before its use, and how to make it last. */
#include "faults/evidence/modules.h"
#include "faults/wording/reports.h"
#include "faults/wording/words.h"

static const char *explain(const struct subject *subject, struct sighting access)
{
    const struct span *user = span_enclosing_routine(access.during);
    if (!user)
        return "Exit destroys statics while other threads are still running.";
    if (user->kind == SPAN_FINALIZER)
        return "Destructor functions run after the destructors of static objects.";
    if (subject->variable && subject->variable->scope == SCOPE_FUNCTION)
        return "Statics die in reverse order of construction. This one was first used after its "
               "user had been constructed or registered, so it died first.";
    return "Statics die in reverse order of construction. This one was constructed after its "
           "user had been constructed or registered, so it died first.";
}

static const char *fix(struct scene *scene, const struct subject *subject, struct sighting access,
                       const char *name)
{
    const char *immortal = TEXT(scene, "never destroy `%s`: `static auto &value = *new T;`.", name);
    if (!access.during)
        return TEXT(scene, "Join the thread before exit, or %s", immortal);
    if (subject->variable && subject->variable->scope == SCOPE_FUNCTION)
        return TEXT(
            scene,
            "Use it once in its user's constructor, or before the handler is registered. Or %s",
            immortal);
    return TEXT(
        scene,
        "Construct it before its user, through a function that the user's constructor calls. Or %s",
        immortal);
}

void report_late_use(struct scene *scene, const struct subject *subject, struct sighting access)
{
    struct finding *finding =
        finding_new(scene, FINDING_USE_AFTER_DESTROY, subject, "is used after it is destroyed");
    if (!finding)
        return;
    finding_add_access(scene, finding, access);
    finding->cause = explain(subject, access);
    finding->fix = fix(scene, subject, access, finding->variable);
}

void report_late_thread_local(struct scene *scene, const struct subject *subject,
                              struct sighting access)
{
    struct finding *finding =
        finding_new(scene, FINDING_USE_AFTER_DESTROY, subject, "is used after it is destroyed");
    if (!finding)
        return;
    finding_add_access(scene, finding, access);
    if (access.during && access.during->kind == SPAN_THREAD_EXIT_HANDLER)
        finding->cause = "A thread's thread-locals die in reverse order of first use, and this one "
                         "was first used later than its user.";
    else if (access.during)
        finding->cause =
            "Exit destroys the calling thread's thread-locals before any static or exit handler.";
    else
        finding->cause = "A thread's thread-locals die before its key destructors run.";
    finding->fix = TEXT(scene,
                        "Do not use `%s` there, or make it a thread_local pointer or plain struct, "
                        "which has no destructor.",
                        finding->variable);
}

void report_use_after_unload(struct scene *scene, const struct subject *subject,
                             const struct mapping *gone, struct sighting access)
{
    struct finding *finding = finding_new(scene, FINDING_USE_AFTER_DESTROY, subject,
                                          "is used after its library is unloaded");
    if (!finding)
        return;
    finding_add_access(scene, finding, access);
    finding->cause = TEXT(scene,
                          "dlclose destroyed the statics of %s and unmapped them, and a pointer to "
                          "this one was kept.",
                          mapping_name(gone));
    finding->fix =
        "Drop or copy what points into the library before dlclose, or open it with RTLD_NODELETE.";
}
