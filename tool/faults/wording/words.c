#include "faults/wording/words.h"

#include "faults/evidence/bodies.h"
#include "faults/evidence/handlers.h"
#include "faults/evidence/modules.h"
#include "faults/evidence/sources.h"
#include "faults/evidence/stacks.h"

#include <inttypes.h>

struct finding *finding_new(struct scene *scene, enum finding_kind kind,
                            const struct subject *subject, const char *summary)
{
    struct findings *findings = scene->checker->findings;
    const char *name = subject_name(scene, subject);
    const char *module = subject->mapping ? subject->mapping->model->path : scene_program(scene);
    struct location definition = subject_definition(subject);
    /* One source file may be built into many of the programs that a test runner starts. */
    const char *origin = definition.line ? definition.file : module;
    if (!findings_is_new(findings, "finding %d %s %s %s", kind, name, origin,
                         definition.file ? definition.file : ""))
        return NULL;
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){
        .kind = kind,
        .variable = name,
        .module = module,
        .definition = definition,
        .summary = TEXT(scene, "`%s` %s", name, summary),
        .notes = g_array_new(false, false, sizeof(struct note)),
        .command = TEXT(scene, "%s", scene->process->command),
        .pid = scene->process->pid,
    };
    g_ptr_array_add(findings->list, finding);
    return finding;
}

const char *function_label(struct scene *scene, const struct span *span)
{
    const struct mapping *mapping = span_mapping(scene, span);
    struct binary *binary = mapping ? model_binary(mapping->model) : NULL;
    return binary ? binary_function_name(binary, span->address - mapping->bias) : NULL;
}

static const char *function_title(struct scene *scene, const struct span *span, const char *kind)
{
    const struct mapping *mapping = span_mapping(scene, span);
    const char *name = function_label(scene, span);
    return name ? TEXT(scene, "the %s `%s`", kind, name)
                : TEXT(scene, "an unnamed %s of %s", kind, mapping_name(mapping));
}

const char *span_title(struct scene *scene, struct span *span, const GArray *addresses)
{
    struct subject subject = {0};
    if (span->kind >= SPAN_FIRST_USE)
        subject = span_subject(scene, span);
    else if (span->kind == SPAN_INITIALIZER)
        subject = initializer_subject(scene, span, addresses, false);
    else if (span->registration)
        subject = handler_subject(scene, span->registration);

    bool starts = span_initializes(span);
    if (subject.mapping || subject.label.name)
        return TEXT(scene, "the %s of `%s`", starts ? "initializer" : "destructor",
                    subject_name(scene, &subject));
    const struct routine *routine =
        span->kind == SPAN_INITIALIZER ? span_routine(scene, span) : NULL;
    if (routine && routine->generated)
        return TEXT(scene, "an initializer in %s",
                    routine_source(span_mapping(scene, span), routine));
    return function_title(scene, span,
                          starts                                   ? "constructor function"
                          : span->kind == SPAN_FINALIZER           ? "destructor function"
                          : span->kind == SPAN_THREAD_EXIT_HANDLER ? "thread-local's destructor"
                                                                   : "exit handler");
}

static const char *verb_of(const struct record *record)
{
    bool kernel = record->detail & ACCESS_KERNEL;
    if (record->detail & ACCESS_WRITE)
        return kernel ? "written by the kernel, in a system call made" : "written";
    return kernel ? "read by the kernel, in a system call made" : "read";
}

void finding_add_access(struct scene *scene, struct finding *finding, struct sighting access)
{
    struct snapshot snapshot = snapshot_of(scene, access.record);
    g_autoptr(GArray) addresses = stack_unwind(scene, snapshot);
    const char *user = access.during ? span_title(scene, access.during, addresses)
                       : (int)access.record->thread == scene->process->pid
                           ? "the main thread"
                           : TEXT(scene, "thread %" PRIu32, access.record->thread);
    struct span *outer = span_enclosing_routine(access.during);
    bool is_nested = access.during && outer && access.during->kind == SPAN_FIRST_USE;
    finding_add_note(
        finding,
        TEXT(scene, "%s%s by %s%s%s",
             access.record->detail & ACCESS_HEAP ? "memory that its destructor freed is " : "",
             verb_of(access.record), user, is_nested ? ", for " : "",
             is_nested ? span_title(scene, outer, addresses) : ""),
        NOWHERE, stack_describe(scene, snapshot));
}
