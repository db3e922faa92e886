/* Thread records, waiting and waking. */
#include "port/port.h"

struct onset_process onset_process;
static struct onset_thread threads[ONSET_MAX_THREADS];

/* An interrupt shares the record of the thread that it interrupts, as a signal handler does. */
struct onset_thread *onset_port_self(void)
{
    unsigned number = onset_board_thread();
    if (number >= ONSET_MAX_THREADS)
        onset_board_fail("past ONSET_MAX_THREADS", NULL);
    return &threads[number];
}

struct onset_thread *onset_port_next_thread(struct onset_thread *previous)
{
    struct onset_thread *next = previous ? previous + 1 : threads;
    return next == threads + ONSET_MAX_THREADS ? NULL : next;
}

void onset_port_wait(uint32_t *word, uint32_t expected)
{
    onset_board_wait(word, expected);
}

void onset_port_wake_all(uint32_t *word)
{
    onset_board_wake(word);
}

/* An unoptimized build keeps the calls that port_config.h makes unreachable. */
void onset_port_nap(void) {}

void *onset_port_reserve(size_t size)
{
    (void)size;
    return NULL;
}

#if ONSET_CORES == 1 && __SIZEOF_POINTER__ == 4
uint32_t onset_compare_and_swap(volatile void *address, uint32_t expected, uint32_t desired)
{
    volatile uint32_t *word = address;
#if ONSET_HAS_COMPARE_AND_SWAP
    /* It needs no privilege, as masking interrupts would. Relaxed: see atomics.h. The parentheses
       reach the compiler's own. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    (__atomic_compare_exchange_n)(word, &expected, desired, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return expected;
#else
    uint32_t saved = onset_board_lock();
    uint32_t old = *word;
    if (old == expected)
        *word = desired;
    onset_board_unlock(saved);
    return old;
#endif
}
#endif
