/* Threads and modules, as far as POSIX tells of them. */
#include "port/port.h"

#include <dlfcn.h>

/* POSIX has no name for the main thread. It is the one that runs a program's constructors. */
static uintptr_t main_thread;

__attribute__((constructor)) static void note_main_thread(void)
{
    /* Relaxed, as is the load: a wrong guess costs one exit handler. */
    __atomic_store_n(&main_thread, onset_thread_identity(), __ATOMIC_RELAXED);
}

bool onset_system_is_main_thread(void)
{
    uintptr_t known = __atomic_load_n(&main_thread, __ATOMIC_RELAXED);
    return !known || known == onset_thread_identity();
}

unsigned long onset_system_thread_number(void)
{
    return (unsigned long)onset_thread_identity();
}

/* For good: no code of ours could safely drop the last reference to a module that holds it. */
void onset_system_keep_loaded(void *module)
{
    static void *last_kept;
    Dl_info info;
    /* Acquire and release, paired with each other: the module is kept before anyone skips it. */
    if (__atomic_load_n(&last_kept, __ATOMIC_ACQUIRE) == module || !dladdr(module, &info))
        return;
    if (!dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        (void)dlerror(); /* the executable, which stays anyway */
    __atomic_store_n(&last_kept, module, __ATOMIC_RELEASE);
}
