/*
 * A ring of threads that wait for each other never ends. Nor does a process in which every thread
 * sleeps, when nothing outside can wake one.
 *
 * Either is a finding only if an initializer is part of it, and only once it has stood still.
 */
#include "faults/rules/rules.h"
#include "faults/wording/reports.h"

#include <inttypes.h>
#include <signal.h>

enum { RING_STILL_US = 40 * 1000, ALL_STILL_US = 1500 * 1000, SUSPECT_STILL_US = 5000 * 1000 };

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
        const struct span *use = spans_last_use(child->parent, guard);
        if (use)
            return use;
    }
    return NULL;
}

static bool is_shared(const struct scene *scene, const struct sleeper *sleeper)
{
    struct range area = {0};
    live_area(scene->checker->history, scene->process, sleeper->thread.word, "???s", &area);
    return area.size > 0;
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
    uint64_t caught = live_caught_signals(scene->process->outer_pid) & ~(glibcs | ending);
    uint64_t child = UINT64_C(1) << (SIGCHLD - 1);
    bool wakeable = caught & ~child;
    for (unsigned i = 0; i < sleepers->len && !wakeable; i++) {
        const struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        wakeable =
            is_shared(scene, sleeper) ||
            (caught && live_has_children(scene->process->outer_pid, sleeper->thread.outside));
    }
    return wakeable;
}

static bool awaits_initializer(const struct sleeper *sleeper)
{
    return sleeper->kind == WAIT_GUARD ||
           (sleeper->kind == WAIT_LOADER && sleeper->blocker && sleeper->blocker->inside);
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
        if (!waiter && awaits_initializer(sleeper))
            waiter = sleeper;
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
                               live_progress(scene->process->outer_pid, member->thread.outside));
    }
    if (g_strcmp0(scene->last_standstill, state->str) != 0)
        scene->standstill_since = g_get_monotonic_time();
    g_free(scene->last_standstill);
    scene->last_standstill = g_string_free(state, false);
    return g_get_monotonic_time() - scene->standstill_since >= standstill->patience;
}

/* A wait for anything but a guard cannot be seen in such a thread, so a long one is at least told.
 */
static const char *suspect_hidden_wait(struct scene *scene, GArray *sleepers, GPtrArray *members)
{
    g_ptr_array_set_size(members, 0);
    for (unsigned i = 0; i < sleepers->len; i++) {
        struct sleeper *sleeper = &g_array_index(sleepers, struct sleeper, i);
        if (sleeper->thread.state == LIVE_HIDDEN && sleeper->thread.is_asleep && sleeper->inside)
            g_ptr_array_add(members, sleeper);
    }
    struct standstill standstill = {.members = members, .patience = SUSPECT_STILL_US};
    if (members->len == 0 || !has_stood_still(scene, sleepers, &standstill) ||
        !findings_is_new(scene->checker->findings, "suspect %s", scene->last_standstill))
        return NULL;
    return warning_of_hidden_wait(scene, members->pdata[0]);
}

bool hangs_examine(struct scene *scene, const char **suspicion)
{
    if (!spans_any_initializing(scene->process))
        return false;
    g_autoptr(GArray) sleepers = sleepers_find(scene);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    struct standstill standstill = {.members = members};
    if (!find_standstill(scene, sleepers, &standstill)) {
        *suspicion = suspect_hidden_wait(scene, sleepers, members);
        return false;
    }
    if (!has_stood_still(scene, sleepers, &standstill))
        return false;
    if (standstill.patience == SUSPECT_STILL_US) {
        if (findings_is_new(scene->checker->findings, "suspect %s", scene->last_standstill))
            *suspicion = warning_of_long_wait(scene, members->pdata[1]);
        return false;
    }
    if (standstill.kind == FINDING_RECURSIVE_INIT)
        report_recursion(scene, ((const struct sleeper *)members->pdata[0])->wait);
    else
        report_standstill(scene, standstill.kind, members);
    return true;
}
