#include "faults/sleepers.h"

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

    if ((sleeper.wait = spans_open_wait(scene->process, (uint32_t)thread.id))) {
        const struct span *use = spans_running_use(scene->process, sleeper.wait->address);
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

GArray *sleepers_find(struct scene *scene)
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
