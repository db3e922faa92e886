/* Gives each thread a slot, and learns from libc when threads end or are left behind by a fork. */
#include "guard.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

static struct onset_process process;

/* ---- Fork ---- */

static struct onset_slot *own_slot(void);

static void recover_in_child(struct onset_slot *survivor)
{
    survivor->forking_from = 0;
    onset_guard_forked(&survivor->thread);
    for (struct onset_slot *slot = NULL; (slot = onset_slots_next(slot));) {
        /* Relaxed: the child has one thread. A needless write would copy the page. */
        if (slot != survivor && __atomic_load_n(&slot->owner, __ATOMIC_RELAXED))
            onset_slots_free(slot);
    }
}

static void before_fork(void)
{
    own_slot()->forking_from = getpid();
}

static void after_fork(void)
{
    /* In the child, own_slot has recovered by the time that it returns. */
    own_slot()->forking_from = 0;
}

static void watch_forks(void)
{
    static bool watching;
    /* Threads that race here all register, which is harmless. Waiting for the first would not be:
       a fork could cut it off. Acquire and release pair with each other. */
    if (!__atomic_load_n(&watching, __ATOMIC_ACQUIRE) &&
        pthread_atfork(before_fork, after_fork, after_fork) == 0)
        __atomic_store_n(&watching, true, __ATOMIC_RELEASE);
}

/* ---- The end of a thread ---- */

enum { KEY_MISSING = -1, KEY_DELETED = -2 };
static long exit_key = KEY_MISSING;

static void run_cleanups(struct onset_slot *slot)
{
    for (struct onset_cleanup_ *cleanup; (cleanup = slot->newest_cleanup);) {
        slot->newest_cleanup = cleanup->older;
        cleanup->run(cleanup);
    }
}

/* glibc leaks the entries that reach its list after it has run, and never unloads their modules.
   Its function for running the list is private, so we only ask for it. */
static void rerun_glibcs_list(void)
{
#ifdef __GLIBC__
    void (*run_list)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "__call_tls_dtors");
    if (run_list)
        run_list();
#endif
}

static void thread_ends(void *argument)
{
    struct onset_slot *slot = argument;
    onset_guard_thread_ends(&slot->thread);
    if (slot->newest_cleanup)
        rerun_glibcs_list();
    run_cleanups(slot);
    onset_slots_free(slot);
}

static void watch_thread(struct onset_slot *slot)
{
    /* Acquire and release pair with each other, and pass on the key's creation. */
    long key = __atomic_load_n(&exit_key, __ATOMIC_ACQUIRE);
    pthread_key_t created;
    if (key == KEY_MISSING && pthread_key_create(&created, thread_ends) == 0) {
        if (__atomic_compare_exchange_n(&exit_key, &key, (long)created, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            key = (long)created;
        else
            pthread_key_delete(created);
    }
    if (key >= 0)
        pthread_setspecific((pthread_key_t)key, slot);
}

/* A plugin that holds a static copy takes thread_ends away with it. libc drops fork handlers by
   itself. The priority puts this after the module's other destructors. */
__attribute__((destructor(101))) static void stop_watching_threads(void)
{
    /* Acquire: pairs with the release in watch_thread. */
    long key = __atomic_exchange_n(&exit_key, KEY_DELETED, __ATOMIC_ACQUIRE);
    if (key >= 0)
        pthread_key_delete((pthread_key_t)key);
}

/* ---- Exit, which runs no key destructors ---- */

/* Relaxed throughout: a thread that reads it late registers once more than it had to. */
static bool exit_handler_pending;

static void thread_calls_exit(void *unused)
{
    (void)unused;
    __atomic_store_n(&exit_handler_pending, false, __ATOMIC_RELAXED);
    run_cleanups(own_slot());
}

static void clean_up_at_exit(bool first)
{
    if (!__atomic_exchange_n(&exit_handler_pending, true, __ATOMIC_RELAXED) || first)
        (void)__cxa_atexit(thread_calls_exit, NULL, &onset_module_);
}

/* ---- The registry ---- */

static struct onset_slot *own_slot(void)
{
    uintptr_t identity = onset_thread_identity();
    struct onset_slot *slot = onset_slots_find(identity);
    if (!slot) {
        /* The hooks may call malloc, and a replacement may come back here. It finds the slot. */
        int saved_errno = errno;
        slot = onset_slots_take(identity);
        watch_thread(slot);
        watch_forks();
        errno = saved_errno;
    }
    /* Here, because other fork handlers may run before ours and use a variable. */
    if (slot->forking_from && slot->forking_from != getpid())
        recover_in_child(slot);
    return slot;
}

const struct onset_registry onset_registry_v1 = {
    .first_table = onset_first_table,
    .process = &process,
    .own_slot = own_slot,
    .next_slot = onset_slots_next,
    .clean_up_at_exit = clean_up_at_exit,
};
