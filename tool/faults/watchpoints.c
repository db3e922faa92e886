#include "faults/watchpoints.h"

#include "faults/handlers.h"
#include "faults/live.h"
#include "faults/modules.h"
#include "faults/rules.h"
#include "faults/stepping.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { SLOTS = 4, STATUS = 6, CONTROL = 7, WORD = 8 };

/* Each of a traced thread's signals passes through the command, and a watched page makes many. */
enum { MAX_SIGNALS = 5000 };

/*
 * Four registers cover only 32 bytes. Beyond that, some watch the variables' guards instead, which
 * code tests before each use by name, and the thread is stepped from there to the use itself.
 */
enum { GUARD_SLOTS = 2, A_GUARD = -1, STEPS_PER_USE = 3000, STEPS_PER_THREAD = 15000 };

struct dead_variable {
    struct subject subject;
    uint64_t guard; /* or 0 */
};

struct watched_thread {
    struct scene *scene;
    const struct record *request;
    GArray *dead;      /* of struct dead_variable, the latest first */
    int owners[SLOTS]; /* the index in `dead` that each register watches, or A_GUARD */
    unsigned signals, steps;
};

static struct dead_variable *dead_at(const struct watched_thread *watched, unsigned index)
{
    return &g_array_index(watched->dead, struct dead_variable, index);
}

static void watched_thread_free(void *pointer)
{
    g_array_unref(((struct watched_thread *)pointer)->dead);
    g_free(pointer);
}

GHashTable *watchpoints_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, watched_thread_free);
}

static size_t register_offset(unsigned number)
{
    return offsetof(struct user, u_debugreg) + number * sizeof(uint64_t);
}

static bool set_register(pid_t thread, unsigned number, uint64_t value)
{
    return ptrace(PTRACE_POKEUSER, thread, register_offset(number), value) == 0;
}

/* The control bits for a slot that traps on reads and writes: Intel's manual, volume 3, 18.2.4. */
static uint64_t control_bits(unsigned slot, uint64_t size)
{
    uint64_t length = size == 8 ? 2 : size - 1;
    return UINT64_C(1) << 2 * slot | (3 | length << 2) << (16 + 4 * slot);
}

/* Of uint64_t: the offsets of the words to watch, the best first. One that is not zero has been in
 * use, and so is the likelier to be used again. */
static GArray *rank_words(pid_t thread, struct range range)
{
    enum { MAX_WORDS = 512 };
    uint64_t words[MAX_WORDS] = {0};
    size_t count = MIN((range.size + WORD - 1) / WORD, MAX_WORDS);
    live_read(thread, range.start, words, MIN(range.size, sizeof words));
    GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
    for (int wants_zero = false; wants_zero <= true; wants_zero++)
        for (uint64_t offset = 0; offset < count * WORD && offsets->len < SLOTS; offset += WORD)
            if ((words[offset / WORD] == 0) == wants_zero)
                g_array_append_val(offsets, offset);
    return offsets;
}

static bool fits_in_registers(const struct watched_thread *watched)
{
    uint64_t words = 0;
    for (unsigned i = 0; i < watched->dead->len && words <= SLOTS; i++)
        words += (dead_at(watched, i)->subject.range.size + WORD - 1) / WORD;
    return words <= SLOTS;
}

/* Returns how many registers it has taken, from the first. */
static unsigned arm_guards(pid_t thread, struct watched_thread *watched, uint64_t *control)
{
    uint64_t taken[GUARD_SLOTS] = {0};
    unsigned slot = 0;
    bool is_needed = !fits_in_registers(watched) && watched->steps < STEPS_PER_THREAD;
    for (unsigned i = 0; is_needed && i < watched->dead->len && slot < GUARD_SLOTS; i++) {
        uint64_t guard = dead_at(watched, i)->guard;
        if (!guard || guard == taken[0] || !set_register(thread, slot, guard))
            continue;
        *control |= control_bits(slot, 1);
        taken[slot] = guard;
        watched->owners[slot++] = A_GUARD;
    }
    return slot;
}

/* Each variable's best word, then each one's second best, for as long as there are registers. */
static bool arm(pid_t thread, struct watched_thread *watched)
{
    bool armed = set_register(thread, CONTROL, 0);
    uint64_t control = 0;
    unsigned slot = arm_guards(thread, watched, &control);
    for (unsigned rank = 0; rank < SLOTS; rank++) {
        for (unsigned i = 0; i < watched->dead->len && slot < SLOTS; i++) {
            struct range range = dead_at(watched, i)->subject.range;
            g_autoptr(GArray) offsets = rank_words(thread, range);
            if (rank >= offsets->len)
                continue;
            uint64_t offset = g_array_index(offsets, uint64_t, rank);
            uint64_t size = WORD;
            while (offset + size > range.size || (range.start + offset) % size != 0)
                size /= 2;
            armed &= set_register(thread, slot, range.start + offset);
            control |= control_bits(slot, size);
            watched->owners[slot++] = (int)i;
        }
    }
    return armed && set_register(thread, CONTROL, control);
}

static void note_gap(const struct scene *scene, const char *what)
{
    findings_add_gap(scene->checker->findings, "%s: %s", scene_program(scene), what);
}

void watchpoints_add(GHashTable *threads, struct scene *scene, const struct record *request)
{
    pid_t thread = (pid_t)request->thread;
    struct subject subject = thread_local_destroyed(scene, request);
    if (!subject.mapping)
        return;
    if (!live_stop(thread)) {
        if (errno == EPERM)
            note_gap(scene,
                     "destroyed thread-locals were not watched, because ptrace is not allowed");
        return;
    }
    struct watched_thread *watched = g_hash_table_lookup(threads, GINT_TO_POINTER(thread));
    if (!watched) {
        watched = g_new(struct watched_thread, 1);
        *watched = (struct watched_thread){
            scene, request, .dead = g_array_new(false, false, sizeof(struct dead_variable))};
        g_hash_table_insert(threads, GINT_TO_POINTER(thread), watched);
    }
    struct dead_variable dead = {subject, thread_local_guard(&subject)};
    g_array_prepend_val(watched->dead, dead);
    if (!arm(thread, watched))
        note_gap(scene, "destroyed thread-locals were not watched, for want of debug registers");
    else if (!fits_in_registers(watched))
        note_gap(
            scene,
            "a thread's destroyed thread-locals were many or large, and were watched only in part");
    ptrace(PTRACE_CONT, thread, 0, 0);
}

/* `is_past` says that the instruction has run, as it has when a register traps. */
static void report(struct run *run, pid_t thread, struct watched_thread *watched, unsigned index,
                   bool is_past)
{
    g_autoptr(GByteArray) snapshot = live_snapshot(thread);
    ((uint64_t *)(void *)snapshot->data)[SNAPSHOT_PC] -= is_past;
    struct record *access = run_add_record(run, watched->request, snapshot->data, snapshot->len);
    if (access) {
        access->detail = ACCESS_UNKNOWN;
        thread_local_used(watched->scene, &dead_at(watched, index)->subject, access);
        record_commit(access, RECORD_ANSWER);
    }
    g_array_remove_index(watched->dead, index);
}

/* Returns the signal to pass on. */
static int step_to_use(struct run *run, pid_t thread, struct watched_thread *watched)
{
    g_autofree struct range *ranges = g_new(struct range, watched->dead->len);
    for (unsigned i = 0; i < watched->dead->len; i++)
        ranges[i] = dead_at(watched, i)->subject.range;
    struct stepping stepping = {ranges, watched->dead->len, watched->scene->agent,
                                .steps_left = STEPS_PER_USE};
    set_register(thread, CONTROL, 0);
    step_until_used(thread, &stepping);
    watched->steps += STEPS_PER_USE - stepping.steps_left;
    if (stepping.hit >= 0)
        report(run, thread, watched, (unsigned)stepping.hit, false);
    return stepping.signal;
}

/* Returns the signal to pass on. */
static int take_trap(struct run *run, pid_t thread, struct watched_thread *watched)
{
    uint64_t hits =
        (uint64_t)ptrace(PTRACE_PEEKUSER, thread, register_offset(STATUS), 0) % (1U << SLOTS);
    if (hits == 0)
        return SIGTRAP;
    int owner = watched->owners[__builtin_ctzll(hits)];
    int signal = owner == A_GUARD ? step_to_use(run, thread, watched) : 0;
    if (owner != A_GUARD && (unsigned)owner < watched->dead->len)
        report(run, thread, watched, (unsigned)owner, true);
    set_register(thread, STATUS, 0);
    arm(thread, watched);
    return signal;
}

bool watchpoints_stopped(GHashTable *threads, struct run *run, pid_t thread, int status)
{
    struct watched_thread *watched = g_hash_table_lookup(threads, GINT_TO_POINTER(thread));
    if (!watched || !WIFSTOPPED(status)) {
        g_hash_table_remove(threads, GINT_TO_POINTER(thread));
        return false;
    }
    bool is_event = status >> 16 != 0;
    int signal = is_event ? 0 : WSTOPSIG(status);
    signal = signal == SIGTRAP ? take_trap(run, thread, watched) : signal;
    if (++watched->signals > MAX_SIGNALS) {
        note_gap(watched->scene,
                 "destroyed thread-locals were watched only for the first part of exit");
        set_register(thread, CONTROL, 0);
        ptrace(PTRACE_DETACH, thread, 0, signal);
        g_hash_table_remove(threads, GINT_TO_POINTER(thread));
    } else {
        bool is_group_stop = is_event && WSTOPSIG(status) != SIGTRAP;
        ptrace(is_group_stop ? PTRACE_LISTEN : PTRACE_CONT, thread, 0, signal);
    }
    return true;
}
