#include "launch/watchpoints.h"

#include "analysis/check/live.h"
#include "analysis/check/modules.h"
#include "analysis/check/rules.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { SLOTS = 4, STATUS = 6, CONTROL = 7, WORD = 8 };

/* Each of a traced thread's signals passes through the command, and a watched page makes many. */
enum { MAX_SIGNALS = 5000 };

struct watched_thread {
    struct scene *scene;
    const struct record *request;
    GArray *dead;           /* of struct subject, the latest first */
    unsigned owners[SLOTS]; /* the index in `dead` that each register watches */
    unsigned signals;
};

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

/* Each variable's best word, then each one's second best, for as long as there are registers. */
static bool arm(pid_t thread, struct watched_thread *watched)
{
    bool armed = set_register(thread, CONTROL, 0);
    uint64_t control = 0;
    unsigned slot = 0;
    for (unsigned rank = 0; rank < SLOTS; rank++) {
        for (unsigned i = 0; i < watched->dead->len && slot < SLOTS; i++) {
            struct range range = g_array_index(watched->dead, struct subject, i).range;
            g_autoptr(GArray) offsets = rank_words(thread, range);
            if (rank >= offsets->len)
                continue;
            uint64_t offset = g_array_index(offsets, uint64_t, rank);
            uint64_t size = WORD;
            while (offset + size > range.size || (range.start + offset) % size != 0)
                size /= 2;
            armed &= set_register(thread, slot, range.start + offset);
            control |= control_bits(slot, size);
            watched->owners[slot++] = i;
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
        *watched = (struct watched_thread){scene, request,
                                           .dead = g_array_new(false, false, sizeof subject)};
        g_hash_table_insert(threads, GINT_TO_POINTER(thread), watched);
    }
    g_array_prepend_val(watched->dead, subject);
    uint64_t bytes = 0;
    for (unsigned i = 0; i < watched->dead->len; i++)
        bytes +=
            (g_array_index(watched->dead, struct subject, i).range.size + WORD - 1) / WORD * WORD;
    if (!arm(thread, watched))
        note_gap(scene, "destroyed thread-locals were not watched, for want of debug registers");
    else if (bytes > (uint64_t)SLOTS * WORD)
        note_gap(scene, "only 32 bytes of a thread's destroyed thread-locals could be watched");
    ptrace(PTRACE_CONT, thread, 0, 0);
}

/* Returns whether the trap was one of the registers'. */
static bool take_hit(struct run *run, pid_t thread, struct watched_thread *watched)
{
    uint64_t hits =
        (uint64_t)ptrace(PTRACE_PEEKUSER, thread, register_offset(STATUS), 0) % (1U << SLOTS);
    if (hits == 0)
        return false;
    unsigned index = watched->owners[__builtin_ctzll(hits)];
    g_autoptr(GByteArray) snapshot = live_snapshot(thread);
    ((uint64_t *)(void *)snapshot->data)[SNAPSHOT_PC]--; /* the trap comes after the instruction */
    struct record *access = run_add_record(run, watched->request, snapshot->data, snapshot->len);
    if (access && index < watched->dead->len) {
        access->detail = ACCESS_UNKNOWN;
        thread_local_used(watched->scene, &g_array_index(watched->dead, struct subject, index),
                          access);
        g_array_remove_index(watched->dead, index);
    }
    if (access)
        record_commit(access, RECORD_ANSWER);
    set_register(thread, STATUS, 0);
    arm(thread, watched);
    return true;
}

bool watchpoints_stopped(GHashTable *threads, struct run *run, pid_t thread, int status)
{
    struct watched_thread *watched = g_hash_table_lookup(threads, GINT_TO_POINTER(thread));
    if (!watched || !WIFSTOPPED(status)) {
        g_hash_table_remove(threads, GINT_TO_POINTER(thread));
        return false;
    }
    bool is_event = status >> 16 != 0;
    int signal = is_event || (WSTOPSIG(status) == SIGTRAP && take_hit(run, thread, watched))
                     ? 0
                     : WSTOPSIG(status);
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
