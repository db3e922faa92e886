/* A thread that wants a guard which it holds itself. The records alone show that. */
#include "faults/rules.h"
#include "faults/stacks.h"
#include "faults/words.h"

static const struct record *latest_stack(const struct scene *scene, uint32_t thread)
{
    return g_hash_table_lookup(scene->wait_stacks, GUINT_TO_POINTER(thread));
}

static GArray *stack_at_wait(struct scene *scene, const struct span *wait)
{
    const struct record *record = latest_stack(scene, wait->thread);
    return record && record->a == wait->address ? stack_describe(scene, snapshot_of(scene, record))
                                                : NULL;
}

void recursion_report(struct scene *scene, const struct span *wait)
{
    const struct span *use = spans_running_use(scene->process, wait->address);
    struct subject subject = span_subject(scene, use);
    struct finding *finding =
        finding_new(scene, FINDING_RECURSIVE_INIT, &subject, "is needed by its own initializer");
    if (!finding)
        return;
    g_autoptr(GString) chain = g_string_new(NULL);
    for (const struct span *link = wait; link && link != use; link = link->outer)
        if (link->kind >= SPAN_FIRST_USE)
            g_string_prepend(chain, TEXT(scene, " -> `%s`", span_subject_name(scene, link)));
    finding_add_note(finding, TEXT(scene, "entered again: `%s`%s", finding->variable, chain->str),
                     NOWHERE, stack_at_wait(scene, wait));
    finding->cause = "A static is not ready until its initializer returns, so a use from inside it "
                     "waits for itself or aborts.";
    finding->fix = TEXT(scene,
                        "Pass the object to the code that needs it, or move that code out of the "
                        "initializer of `%s` into a step that follows it.",
                        finding->variable);
}

void recursion_guard_wanted(struct scene *scene, const struct record *record)
{
    struct span *wait = spans_open_wait(scene->process, record->thread);
    const struct span *use = spans_running_use(scene->process, record->a);
    /* Unless the guard is held, the thread has left the first use in a way that went unrecorded. */
    const struct record *stack = latest_stack(scene, record->thread);
    if (wait && use && use->thread == record->thread && stack && stack > use->begin)
        recursion_report(scene, wait);
}
