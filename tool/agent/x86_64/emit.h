/* Writing x86-64 instructions. Each function returns the place after what it wrote. */
#ifndef ONSET_AGENT_EMIT_H
#define ONSET_AGENT_EMIT_H

#include "system.h"

enum { JUMP_SIZE = 5, FAR_JUMP_SIZE = 14, CACHE_LINE = 64 };

__attribute__((always_inline)) static inline uint8_t *emit(uint8_t *to, const void *bytes,
                                                           size_t size)
{
    /* These are a few bytes, for which a call of memcpy would cost more than the copying. */
    if (__builtin_constant_p(size))
        __builtin_memcpy(to, bytes, size);
    else
        for (size_t index = 0; index < size; index++)
            to[index] = ((const uint8_t *)bytes)[index];
    return to + size;
}

static inline bool fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

static inline uint8_t *emit_far_jump(uint8_t *to, uintptr_t target)
{
    to = emit(to, "\xff\x25\0\0\0\0", 6); /* jmp *0(%rip) */
    return emit(to, &target, sizeof target);
}

#endif
