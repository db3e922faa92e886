/* Thread records, the end of a thread, waiting and waking. */
#include "guard.h"

struct onset_slot *onset_own_slot_if_any(void)
{
    struct onset_registry *registry = onset_registry_if_joined();
    return registry ? onset_slots_find(&registry->slots, onset_thread_identity()) : NULL;
}

struct onset_slot *onset_own_slot(void)
{
    struct onset_slots *slots = &onset_registry()->slots;
    struct onset_slot *slot = onset_own_slot_if_any();
    return slot ? slot : onset_slots_take(slots, onset_thread_identity());
}

struct onset_thread *onset_port_self(void)
{
    return &onset_own_slot()->thread;
}

struct onset_thread *onset_port_next_thread(struct onset_thread *previous)
{
    return onset_slots_next_thread(&onset_registry()->slots, previous);
}

static bool other_threads_are_gone(void)
{
    any_fn function = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
    return function && ((unsigned char(WINAPI *)(void))function)();
}

/* Ahead of every destructor, since one may need what a thread has abandoned. */
static void WINAPI onset_tls_free_claims(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reserved;
    struct onset_slot *slot = reason == DLL_THREAD_DETACH ? onset_own_slot_if_any() : NULL;
    if (slot)
        onset_guard_thread_ends(&slot->thread);
    /* ExitProcess has cut the other threads off wherever they were, just as a fork does. */
    if (reason == DLL_PROCESS_DETACH && onset_registry_if_joined() && other_threads_are_gone())
        onset_guard_forked(onset_port_self());
}
TLS_CALLBACK(B, onset_tls_free_claims);

/* A thread that takes a slot after this leaves it, empty, to the next thread at its address. */
static void WINAPI onset_tls_free_slot(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reserved;
    struct onset_slot *slot = reason == DLL_THREAD_DETACH ? onset_own_slot_if_any() : NULL;
    if (slot && !slot->newest_cleanup) {
        onset_guard_thread_ends(&slot->thread);
        onset_slots_free(slot);
    }
}
TLS_CALLBACK(Y, onset_tls_free_slot);

/* Without a timeout it cannot fail, and so leaves the last error alone. */
void onset_port_wait(uint32_t *word, uint32_t expected)
{
    (void)WaitOnAddress(word, &expected, sizeof expected, INFINITE);
}

void onset_port_wake_all(uint32_t *word)
{
    WakeByAddressAll(word);
}

void onset_port_nap(void)
{
    Sleep(1);
}
