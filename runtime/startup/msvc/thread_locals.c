/* Dynamic initializers and destructors of thread_local variables. */
#include "startup.h"

int __tlregdtor(routine destructor);
void __dyn_tls_on_demand_init(void);

TABLE(routine, "XD", __xd_a, __xd_z);

/* Compiled code tests it before a use, for threads that are older than their DLL. */
__thread bool __tls_guard;

static __thread struct handlers destructors;

void __dyn_tls_on_demand_init(void)
{
    if (__tls_guard)
        return;
    __tls_guard = true;
    _initterm(__xd_a, __xd_z);
}

void WINAPI __dyn_tls_init(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reserved;
    if (reason == DLL_THREAD_ATTACH)
        __dyn_tls_on_demand_init();
}
TLS_CALLBACK(C, __dyn_tls_init);

int __tlregdtor(routine destructor)
{
    onset_handlers_push(&destructors, destructor);
    return 0;
}

void onset_destroy_thread_locals(void)
{
    for (routine destructor; (destructor = onset_handlers_pop(&destructors));)
        destructor();
}

static void WINAPI onset_tls_on_thread_detach(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reserved;
    if (reason == DLL_THREAD_DETACH)
        onset_destroy_thread_locals();
}
TLS_CALLBACK(D, onset_tls_on_thread_detach);
