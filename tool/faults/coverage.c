/* What was not examined, and why. */
#include "faults/modules.h"
#include "faults/rules.h"

static const char *gap_of(struct scene *scene, const struct mapping *mapping)
{
    if (mapping->flags & MODULE_STATIC)
        return "it is static, so only its waits and registrations were checked";
    const struct binary *binary = model_binary(mapping->model);
    if (!binary)
        return mapping->model->problem;
    if (binary->initializers->len > 0 && !scene_batch_of(scene, mapping))
        return "it was loaded, and never initialized";
    if (scene->sanitized)
        return "it runs under a sanitizer, so only its waits and registrations were checked";
    if (binary->gaps & GAP_TOO_COMPLEX)
        return "its initializers are too large to be read in full";
    bool starts_anything = false;
    for (unsigned i = 0; i < binary->initializers->len; i++) {
        const struct routine *routine = binary->initializers->pdata[i];
        starts_anything |= !routine->toolchain;
        if (routine_is_merged(routine) && routine->constructs->len > 0)
            return "link-time optimization merged its initializers, which hides uses that work by "
                   "luck";
    }
    bool hides_guards = mapping->flags & MODULE_HIDDEN_GUARDS;
    return binary->gaps & GAP_STRIPPED &&
                   (starts_anything || hides_guards || binary->symbols.has_cxx)
               ? "it is stripped, so only its exported variables are known"
               : NULL;
}

void coverage_add_modules(struct scene *scene)
{
    struct findings *findings = scene->checker->findings;
    for (unsigned i = 0; i < scene->process->mappings->len; i++) {
        const struct mapping *mapping = scene->process->mappings->pdata[i];
        /* A failed dlopen leaves nothing to examine. */
        bool was_dropped = mapping->unloaded_at != NEVER && !scene_batch_of(scene, mapping);
        if (mapping_is_system(mapping) || was_dropped ||
            !findings_is_new(findings, "module %s", mapping->model->path))
            continue;
        struct examined *module = g_new(struct examined, 1);
        const GArray *objects =
            scene_batch_of(scene, mapping) && !scene->sanitized ? objects_of(mapping) : NULL;
        *module = (struct examined){mapping->model->path, objects ? objects->len : 0,
                                    gap_of(scene, mapping)};
        g_ptr_array_add(findings->modules, module);
    }
}

void coverage_add_blindness(struct scene *scene, const struct record *record)
{
    static const char *const reasons[BLIND_REASONS] = {
        [BLIND_BUSY_PAGE] =
            "a page was used so often that it was left open for part of one routine",
        [BLIND_BUSY_PROGRAM] = "watching stopped after four million accesses",
        [BLIND_STUCK_THREAD] = "nothing was watched for a while, because a thread takes no signals",
        [BLIND_KERNEL_REFUSED] = "the kernel refused to protect a page",
        [BLIND_SHARED_MEMORY] =
            "a page was left alone, since it holds a stack or the program remaps it",
        [BLIND_BARE_GUARD] = "a static without thread safety could not be watched for races",
        [BLIND_MANY_THREADS] = "not every thread's destroyed thread-locals were watched",
    };
    const struct mapping *mapping = record->a ? scene_mapping_at(scene, record->a) : NULL;
    findings_add_gap(scene->checker->findings, "%s: %s",
                     mapping ? mapping_name(mapping) : scene_program(scene),
                     reasons[record->detail % BLIND_REASONS]);
}
