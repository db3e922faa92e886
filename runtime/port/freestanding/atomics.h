/*
 * The runtime's atomic operations, for the two kinds of target on which the compiler's will not do.
 *
 * On one core, only the compiler can reorder anything that a thread or an interrupt could notice,
 * so no barrier is spent. Without compare-and-swap, the compiler would call a library that does not
 * exist, so the board's lock does the job.
 */
#ifndef ONSET_ATOMICS_H
#define ONSET_ATOMICS_H

#include <onset/board.h>

#define ONSET_HAS_COMPARE_AND_SWAP (__GCC_ATOMIC_INT_LOCK_FREE == 2)

#if ONSET_CORES > 1 && !ONSET_HAS_COMPARE_AND_SWAP
#error "ONSET_CORES above 1 needs a CPU with compare-and-swap"
#endif

#if ONSET_CORES == 1

#define ONSET_IN_ORDER(operation)                \
    __extension__({                              \
        __atomic_signal_fence(__ATOMIC_SEQ_CST); \
        __auto_type result_ = (operation);       \
        __atomic_signal_fence(__ATOMIC_SEQ_CST); \
        result_;                                 \
    })

#define ONSET_VOLATILE(address) (*(volatile __typeof__(*(address)) *)(address))

#define __atomic_load_n(address, order) ONSET_IN_ORDER(ONSET_VOLATILE(address))
#define __atomic_store_n(address, value, order) \
    (void)ONSET_IN_ORDER((ONSET_VOLATILE(address) = (value), 0))

#if __SIZEOF_POINTER__ == 4

/* Every operand is 32 bits wide, so one function serves all three. It stores `desired` if *address
   is `expected`, and returns what was there. */
uint32_t onset_compare_and_swap(volatile void *address, uint32_t expected, uint32_t desired);

#define __atomic_compare_exchange_n(address, expected, desired, weak, success, failure)     \
    __extension__({                                                                         \
        __auto_type hoped_ = *(expected);                                                   \
        *(expected) = (__typeof__(hoped_))onset_compare_and_swap(address, (uint32_t)hoped_, \
                                                                 (uint32_t)(desired));      \
        *(expected) == hoped_;                                                              \
    })

/* `desired` is computed from old_. */
#define ONSET_UPDATE(address, desired)                                  \
    __extension__({                                                     \
        uint32_t old_;                                                  \
        do                                                              \
            old_ = ONSET_VOLATILE(address);                             \
        while (onset_compare_and_swap(address, old_, desired) != old_); \
        old_;                                                           \
    })

#define __atomic_exchange_n(address, value, order) ONSET_UPDATE(address, value)
#define __atomic_fetch_add(address, value, order) ONSET_UPDATE(address, old_ + (value))

#elif !ONSET_HAS_COMPARE_AND_SWAP
#error "A CPU without compare-and-swap must have 32-bit pointers"
#endif
#endif

#endif
