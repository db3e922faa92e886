/*
 * A thread that sleeps with no time limit is waiting for another if it sleeps on a guard that the
 * other holds, on a mutex that the other owns, or in joining the other. A ring of those never ends.
 * Nor does a process in which every thread sleeps, when nothing outside can wake one.
 *
 * Either is a finding only if an initializer is part of it, and only once it has stood still.
 */
#include "analysis/check/modules.h"
#include "analysis/check/rules.h"
#include "analysis/check/standstill.h"
#include "analysis/check/words.h"
#include "analysis/run/spans.h"

#include <inttypes.h>
#include <signal.h>

enum { RING_STILL_US = 40 * 1000, ALL_STILL_US = 1500 * 1000, SUSPECT_STILL_US = 5000 * 1000 };

static struct span *open_wait_of(const struct scene *scene, uint32_t thread)
{
    struct span *top = g_hash_table_lookup(scene->process->innermost, GUINT_TO_POINTER(thread));
    return top && top->kind == SPAN_WAIT && top->outcome == OUTCOME_RUNNING ? top : NULL;
}

static struct span *running_use(const struct process *process, uint64_t guard)
{
    struct span *use = g_hash_table_lookup(process->last_use, GSIZE_TO_POINTER(guard));
    return use && use->outcome == OUTCOME_RUNNING ? use : NULL;
}

static GArray *stack_at_wait(struct scene *scene, const struct span *wait)
{
    const struct record *record =
        g_hash_table_lookup(scene->wait_stacks, GUINT_TO_POINTER(wait->thread));
    return record && record->a == wait->address ? stack_describe(scene, snapshot_of(scene, record))
                                                : NULL;
}

static const char *name_of(struct scene *scene, const struct span *span)
{
    struct subject subject = span_subject(scene, span);
    return subject_name(scene, &subject);
}

/* ---- Recursion, which the records show by themselves ---- */

static void report_recursion(struct scene *scene, struct span *wait, const struct span *use)
{
    struct subject subject = span_subject(scene, use);
    struct finding *finding =
        finding_new(scene, FINDING_RECURSIVE_INIT, &subject, "is needed by its own initializer");
    if (!finding)
        return;
    g_autoptr(GString) chain = g_string_new(NULL);
    for (const struct span *link = wait; link && link != use; link = link->outer)
        if (link->kind >= SPAN_FIRST_USE)
            g_string_prepend(chain, TEXT(scene, " -> `%s`", name_of(scene, link)));
    finding_add_note(finding, TEXT(scene, "entered again: `%s`%s", finding->variable, chain->str),
                     NOWHERE, stack_at_wait(scene, wait));
    finding->cause = "A static is not ready until its initializer returns, so a use from inside it "
                     "waits for itself or aborts.";
    finding->fix = TEXT(scene,
                        "Pass the object to the code that needs it, or move that code out of the "
                        "initializer of `%s` into a step that follows it.",
                        finding->variable);
}

void hangs_guard_wanted(struct scene *scene, const struct record *record)
{
    struct span *wait = open_wait_of(scene, record->thread);
    const struct span *use = running_use(scene->process, record->a);
    /* Unless the guard is held, the thread has left the first use in a way that went unrecorded. */
    const struct record *stack =
        g_hash_table_lookup(scene->wait_stacks, GUINT_TO_POINTER(record->thread));
    if (wait && use && use->thread == record->thread && stack && stack > use->begin)
        report_recursion(scene, wait, use);
}

/* ---- What each thread waits for ---- */

static struct sleeper classify(struct scene *scene, struct live_thread thread)
{
    enum { MUTEX_CONTENDED = 2 };
    struct sleeper sleeper = {.thread = thread,
                              .inside = spans_innermost(scene->process, (uint32_t)thread.id)};
    while (sleeper.inside && sleeper.inside->kind != SPAN_FIRST_USE &&
           sleeper.inside->kind != SPAN_INITIALIZER)
        sleeper.inside = sleeper.inside->outer;
    struct {
        uint32_t word, count;
        int32_t owner;
        uint32_t users;
    } mutex; /* as glibc's begins */
    if (!thread.sleeps)
        return sleeper;

    if ((sleeper.wait = open_wait_of(scene, (uint32_t)thread.id))) {
        const struct span *use = running_use(scene->process, sleeper.wait->address);
        sleeper.kind = WAIT_GUARD;
        sleeper.blocker_id = use ? (int)use->thread : 0;
    } else if (thread.expected == MUTEX_CONTENDED &&
               live_read(thread.id, thread.readable, &mutex, sizeof mutex) && mutex.owner > 0 &&
               mutex.users > 0) {
        const struct mapping *home = scene_mapping_at(scene, thread.word);
        sleeper.kind = home && home->flags & MODULE_LOADER ? WAIT_LOADER : WAIT_MUTEX;
        sleeper.blocker_id = mutex.owner;
    } else if (!scene_mapping_at(scene, thread.word)) {
        sleeper.kind = WAIT_JOIN; /* if the value is a thread's id */
        sleeper.blocker_id = (int)thread.expected;
    }
    return sleeper;
}

static GArray *find_sleepers(struct scene *scene)
{
    g_autoptr(GArray) threads = live_threads(scene->process->pid, scene->agent);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    GArray *sleepers = g_array_sized_new(false, true, sizeof(struct sleeper), threads->len);
    g_array_set_size(sleepers, threads->len);
    for (unsigned i = 0; i < threads->len; i++) {
        struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        *sleeper = classify(scene, g_array_index(threads, struct live_thread, i));
        g_hash_table_insert(by_id, GINT_TO_POINTER(sleeper->thread.id), sleeper);
    }
    for (unsigned i = 0; i < sleepers->len; i++) {
        struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        sleeper->blocker = g_hash_table_lookup(by_id, GINT_TO_POINTER(sleeper->blocker_id));
        if (sleeper->kind == WAIT_JOIN && !sleeper->blocker)
            sleeper->kind = WAIT_OTHER;
    }
    return sleepers;
}

/* ---- Standstills ---- */

struct standstill {
    enum finding_kind kind;
    GPtrArray *members; /* of struct sleeper, each waiting for the next where that is known */
    int64_t patience;
};

static bool find_ring(GArray *sleepers, struct standstill *found)
{
    for (unsigned i = 0; i < sleepers->len; i++) {
        struct sleeper *first = &g_array_index(sleepers, struct sleeper, i);
        struct sleeper *next = first;
        bool initializes = false;
        g_ptr_array_set_size(found->members, 0);
        do {
            g_ptr_array_add(found->members, next);
            initializes |= next->inside != NULL;
            next = next->blocker;
        } while (next && next != first && found->members->len <= sleepers->len);
        if (next == first && initializes) {
            found->kind = found->members->len == 1 && first->kind == WAIT_GUARD
                              ? FINDING_RECURSIVE_INIT
                              : FINDING_DEADLOCK;
            return true;
        }
    }
    return false;
}

/* The first use that another thread of an ancestor had open when this process was forked. */
static const struct span *use_left_behind(const struct scene *scene, uint64_t guard)
{
    for (const struct process *child = scene->process; child->parent; child = child->parent) {
        const struct span *use =
            g_hash_table_lookup(child->parent->last_use, GSIZE_TO_POINTER(guard));
        if (use)
            return use;
    }
    return NULL;
}

static bool is_shared(const struct scene *scene, const struct sleeper *sleeper)
{
    g_autoptr(GArray) shared = live_memory(scene->process->pid, "rw-s");
    return ranges_cover(shared, (struct range){sleeper->thread.word, 1});
}

static bool is_orphaned(const struct scene *scene, const struct sleeper *sleeper, unsigned threads)
{
    if (!scene->process->parent || sleeper->blocker)
        return false;
    if (sleeper->kind == WAIT_MUTEX)
        return sleeper->inside && threads == 1 && !is_shared(scene, sleeper);
    /* The thread that forked may be the owner, and goes on in the child under another id. */
    return sleeper->kind == WAIT_GUARD && use_left_behind(scene, sleeper->wait->address) &&
           (threads == 1 || sleeper->thread.id == scene->process->pid);
}

static bool can_be_woken_from_outside(const struct scene *scene, const GArray *sleepers)
{
    uint64_t glibcs = UINT64_C(3) << 31;
    uint64_t ending = 0; /* a handler for these does not make a wait deliberate */
    static const int ending_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,
                                         SIGABRT, SIGBUS,  SIGFPE,  SIGSEGV, SIGPIPE,
                                         SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        ending |= UINT64_C(1) << (ending_signals[i] - 1);
    uint64_t caught = live_caught_signals(scene->process->pid) & ~(glibcs | ending);
    uint64_t child = UINT64_C(1) << (SIGCHLD - 1);
    bool wakeable = caught & ~child;
    for (unsigned i = 0; i < sleepers->len && !wakeable; i++) {
        const struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        wakeable = is_shared(scene, sleeper) ||
                   (caught && live_has_children(scene->process->pid, sleeper->thread.id));
    }
    return wakeable;
}

static bool find_standstill(const struct scene *scene, GArray *sleepers, struct standstill *found)
{
    found->patience = RING_STILL_US;
    if (find_ring(sleepers, found))
        return true;
    struct sleeper *waiter = NULL;
    bool all_sleep = true;
    g_ptr_array_set_size(found->members, 0);
    for (unsigned i = 0; i < sleepers->len; i++) {
        struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        all_sleep &= sleeper->thread.sleeps;
        waiter =
            !waiter &&
                    (sleeper->kind == WAIT_GUARD ||
                     (sleeper->kind == WAIT_LOADER && sleeper->blocker && sleeper->blocker->inside))
                ? sleeper
                : waiter;
        if (is_orphaned(scene, sleeper, sleepers->len)) {
            found->kind = FINDING_FORK_HANG;
            g_ptr_array_add(found->members, sleeper);
            return true;
        }
    }
    bool is_certain = waiter && all_sleep && !can_be_woken_from_outside(scene, sleepers);
    if (!is_certain &&
        !(waiter && waiter->wait && waiter->blocker && waiter->blocker->thread.sleeps))
        return false;
    bool is_forks =
        !waiter->blocker && waiter->wait && use_left_behind(scene, waiter->wait->address);
    *found = (struct standstill){is_forks ? FINDING_FORK_HANG : FINDING_DEADLOCK, found->members,
                                 is_certain ? ALL_STILL_US : SUSPECT_STILL_US};
    if (waiter->blocker)
        g_ptr_array_add(found->members, waiter->blocker);
    g_ptr_array_add(found->members, waiter);
    return true;
}

static bool has_stood_still(struct scene *scene, const GArray *sleepers,
                            const struct standstill *standstill)
{
    bool all = standstill->patience == ALL_STILL_US;
    GString *state = g_string_new(NULL);
    for (unsigned i = 0; i < (all ? sleepers->len : standstill->members->len); i++) {
        const struct sleeper *member =
            all ? &g_array_index(sleepers, struct sleeper, i) : standstill->members->pdata[i];
        g_string_append_printf(state, "%d %" PRIx64 " %" PRIu64 ";", member->thread.id,
                               member->thread.word,
                               live_progress(scene->process->pid, member->thread.id));
    }
    if (g_strcmp0(scene->last_standstill, state->str) != 0)
        scene->standstill_since = g_get_monotonic_time();
    g_free(scene->last_standstill);
    scene->last_standstill = g_string_free(state, false);
    return g_get_monotonic_time() - scene->standstill_since >= standstill->patience;
}

static bool has_open_initializer(const struct scene *scene)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scene->process->innermost);
    for (void *span; g_hash_table_iter_next(&iterator, NULL, &span);)
        for (const struct span *open = span; open; open = open->outer)
            if (open->outcome == OUTCOME_RUNNING &&
                (open->kind == SPAN_INITIALIZER || open->kind >= SPAN_FIRST_USE))
                return true;
    return false;
}

bool hangs_examine(struct scene *scene, const char **suspicion)
{
    if (!has_open_initializer(scene))
        return false;
    g_autoptr(GArray) sleepers = find_sleepers(scene);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    struct standstill standstill = {.members = members};
    if (!find_standstill(scene, sleepers, &standstill) ||
        !has_stood_still(scene, sleepers, &standstill))
        return false;
    if (standstill.patience == SUSPECT_STILL_US) {
        const struct sleeper *waiter = members->pdata[1];
        if (findings_is_new(scene->checker->findings, "suspect %s", scene->last_standstill))
            *suspicion =
                TEXT(scene,
                     "thread %d has long been waiting for `%s`, whose initializer sleeps on thread "
                     "%d. It may be a deadlock, but something could yet wake it.",
                     waiter->thread.id, name_of(scene, waiter->wait), waiter->blocker_id);
        return false;
    }
    if (standstill.kind != FINDING_RECURSIVE_INIT)
        standstill_report(scene, standstill.kind, members);
    else
        report_recursion(
            scene, ((struct sleeper *)members->pdata[0])->wait,
            running_use(scene->process, ((struct sleeper *)members->pdata[0])->wait->address));
    return true;
}
