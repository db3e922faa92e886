/* What a slot needs to know of a Windows thread. */
#ifndef ONSET_IDENTITY_H
#define ONSET_IDENTITY_H

#include <onset/onset.h>

struct onset_slot_notes {
    void *unloading_module; /* the base of the one whose exit handler the thread is in */
};

static inline void onset_slot_notes_clear(struct onset_slot_notes *notes)
{
    notes->unloading_module = NULL;
}

static inline bool onset_race_detector_watches(void)
{
    return false;
}

/* The address of the thread's environment block: even, not 0, and unique among living threads. */
static inline uintptr_t onset_thread_identity(void)
{
    /* Volatile, because a fiber may come back from a call on another thread. */
    uintptr_t block;
#if defined(__x86_64__)
    __asm__ volatile("mov %%gs:0x30, %0" : "=r"(block));
#elif defined(__i386__)
    __asm__ volatile("mov %%fs:0x18, %0" : "=r"(block));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, x18" : "=r"(block));
#else
#error "Onset has no Windows port for this CPU"
#endif
    return block;
}

#endif
