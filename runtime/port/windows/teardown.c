/*
 * Variables go through their own module's atexit, the only way to keep in order with its other
 * handlers and C++ destructors. The header sees to it that this copy of the runtime is that
 * module's.
 *
 * Each thread has one list of thread-locals for all modules. An entry holds a reference to its DLL.
 */
#include "image.h"
#include "port/port.h"

int atexit(void (*handler)(void));

/* The loader's lock orders both with any later call into this module. */
static uintptr_t first_thread; /* of an executable, the main thread */
static bool is_detaching;

static bool is_in_a_dll(const void *address)
{
    return !module_holds(GetModuleHandleW(NULL), address);
}

/* No code may drop the last reference to its own DLL, so a pool thread does. It cannot get the
   loader's lock before the ending thread is through with its callbacks. */
static void release_module_of(const struct onset_cleanup_ *cleanup)
{
    struct memory_region region;
    if (is_in_a_dll(cleanup->module) && VirtualQuery(cleanup->module, &region, sizeof region))
        (void)QueueUserWorkItem((any_fn)FreeLibrary, region.allocation_base, 0);
}

static void run_thread_locals(struct onset_slot *slot)
{
    for (struct onset_cleanup_ *cleanup; (cleanup = onset_slot_run_cleanup(slot));)
        release_module_of(cleanup);
}

static struct onset_cleanup_ *newest_of_this_module(struct onset_slot *slot)
{
    struct onset_cleanup_ *cleanup = slot->newest_cleanup;
    while (cleanup && !module_holds(__ImageBase, cleanup->module))
        cleanup = cleanup->older;
    return cleanup;
}

/* Runs the thread's entries of this module, then `last` if there is one. Whatever is first used
   meanwhile joins the list, because not every atexit takes handlers while it runs them. */
static void unload(struct onset_cleanup_ *last)
{
    struct onset_slot *slot = onset_own_slot();
    void *outer = slot->notes.unloading_module;
    slot->notes.unloading_module = __ImageBase;
    for (struct onset_cleanup_ *cleanup; (cleanup = newest_of_this_module(slot)) || last;) {
        if (cleanup) {
            (void)onset_slot_remove_cleanup(slot, cleanup);
        } else {
            cleanup = last;
            last = NULL;
        }
        cleanup->run(cleanup);
    }
    slot->notes.unloading_module = outer;
}

void onset_module_run_(struct onset_cleanup_ *cleanup)
{
    unload(cleanup);
}

/* Relaxed throughout: a thread that reads it late registers once more than it had to. */
static bool exit_handler_pending;

static void thread_calls_exit(void)
{
    __atomic_store_n(&exit_handler_pending, false, __ATOMIC_RELAXED);
    run_thread_locals(onset_own_slot());
}

#ifdef __MINGW32__
/* After every handler of the program's, in case one of them made a thread-local too late. */
__attribute__((destructor)) static void after_handlers(void)
{
    if (!is_in_a_dll(__ImageBase))
        thread_calls_exit();
}
#endif

/* After the callbacks that destroy C++ thread-locals, and before the module's exit handlers. */
static void WINAPI on_loader_event(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reserved;
    struct onset_slot *slot = onset_own_slot_if_any();
    if (reason == DLL_PROCESS_ATTACH)
        first_thread = onset_thread_identity();
    if (reason == DLL_THREAD_DETACH && slot)
        run_thread_locals(slot);
    if (reason == DLL_PROCESS_DETACH) {
        is_detaching = true;
        if (slot)
            unload(NULL);
    }
}
TLS_CALLBACK(X, on_loader_event);

static void add_handler(void (*handler)(void))
{
    int saved_errno = *_errno();
    uint32_t saved_error = GetLastError();
    (void)atexit(handler);
    SetLastError(saved_error);
    *_errno() = saved_errno;
}

void onset_port_at_unload(struct onset_cleanup_ *cleanup)
{
    struct onset_slot *slot = onset_own_slot();
    if (slot->notes.unloading_module == __ImageBase)
        onset_slot_add_cleanup(slot, cleanup);
    else
        add_handler((void (*)(void))cleanup->module);
}

void onset_port_at_thread_exit(struct onset_cleanup_ *cleanup)
{
    struct onset_slot *slot = onset_own_slot();
    if (is_detaching || slot->notes.unloading_module == __ImageBase) {
        /* Too late to keep the module loaded: the variable goes with the module's statics. */
        onset_port_at_unload(cleanup);
        return;
    }
    onset_slot_add_cleanup(slot, cleanup);
    if (is_in_a_dll(__ImageBase)) {
        void *module;
        (void)GetModuleHandleExW(GET_MODULE_HANDLE_FROM_ADDRESS, __ImageBase, &module);
    } else if (!__atomic_exchange_n(&exit_handler_pending, true, __ATOMIC_RELAXED) ||
               onset_thread_identity() == first_thread) {
        /* Only the main thread gets a handler each time: the others are too many. */
        add_handler(thread_calls_exit);
    }
}

void onset_port_cancel_at_thread_exit(struct onset_cleanup_ *cleanup)
{
    if (onset_slot_remove_cleanup(onset_own_slot(), cleanup) && !is_detaching)
        release_module_of(cleanup);
}
