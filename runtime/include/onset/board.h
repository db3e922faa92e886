/*
 * Onset without an operating system: its capacities, the calls that start-up code and a scheduler
 * make, and the hooks that they provide. runtime/boards/cortex_m.c is a complete set of hooks.
 */
#ifndef ONSET_BOARD_H
#define ONSET_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Capacities, fixed when Onset is built. Past one, onset_board_fail names it. ---- */

#ifndef ONSET_MAX_THREADS
#define ONSET_MAX_THREADS 8
#endif

/* Initializers that one thread, with the interrupts on top of it, is inside at once. */
#ifndef ONSET_MAX_NESTING
#define ONSET_MAX_NESTING 8
#endif

#ifndef ONSET_MAX_EXIT_HANDLERS
#define ONSET_MAX_EXIT_HANDLERS 32
#endif

/* Of all living threads together. */
#ifndef ONSET_MAX_THREAD_EXIT_HANDLERS
#define ONSET_MAX_THREAD_EXIT_HANDLERS 16
#endif

/* Cores that share variables. Only 1 and "more" differ: one core needs no memory barriers. */
#ifndef ONSET_CORES
#if (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M') || __GCC_ATOMIC_INT_LOCK_FREE < 2
#define ONSET_CORES 1
#else
#define ONSET_CORES 2
#endif
#endif

/* The error of a destroyed variable. This is newlib's and picolibc's ECANCELED. */
#ifndef ONSET_ECANCELED
#define ONSET_ECANCELED 140
#endif

/* ---- Calls, in libonset-startup ---- */

/* Runs .preinit_array and .init_array. Call it once .data is copied and .bss is zeroed. */
void onset_start(void);

/* Destroys the caller's thread-locals, runs the exit handlers, and then .fini_array. */
void onset_stop(void);

/* A thread calls this as it ends. It frees the initializers that the thread is inside, and destroys
   its thread-locals. The thread's number may then be given to another. */
void onset_thread_exit(void);

/* ---- Hooks. None may use a variable that is initialized at first use. ---- */

/* The calling thread's number: below ONSET_MAX_THREADS, and unique among living threads. Before the
   scheduler starts it is 0, and in an interrupt it is the interrupted thread's. */
unsigned onset_board_thread(void);

/* False in an interrupt, and while interrupts or a started scheduler are held off. */
bool onset_board_may_wait(void);

/* Lets other threads run, those of lower priority too, while *word is `expected`. It may return
   early, so a delay of one tick will do. If it blocks, it must test and block in one step. */
void onset_board_wait(const uint32_t *word, uint32_t expected);

/* Unblocks every thread that waits on `word`. It may be called from an interrupt. */
void onset_board_wake(const uint32_t *word);

/* Keeps every other thread, interrupt and core out for a few instructions. Unlock gets what lock
   returned. Both are barriers to the compiler, and to the CPU if there are several cores. */
uint32_t onset_board_lock(void);
void onset_board_unlock(uint32_t saved);

/* Reports and stops. `guard` is the address of the guard concerned, or NULL. */
__attribute__((__noreturn__)) void onset_board_fail(const char *problem, const void *guard);

/* Takes the reason why an accessor of <onset/onset.h> is about to return NULL. */
void onset_board_set_errno(int error);

#ifdef __cplusplus
}
#endif

#endif
