/* Writing x86-64 instructions. Each function returns the place after what it wrote. */
#ifndef ONSET_AGENT_EMIT_H
#define ONSET_AGENT_EMIT_H

#include "system.h"

enum { JUMP_SIZE = 5, FAR_JUMP_SIZE = 14 };

static inline uint8_t *emit(uint8_t *to, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(to, bytes, size) + size;
}

static inline bool fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

/* A displacement or an immediate, sign-extended. */
static inline int64_t read_signed(const uint8_t *bytes, size_t size)
{
    int32_t wide = 0;
    if (size == sizeof wide)
        __builtin_memcpy(&wide, bytes, sizeof wide);
    return size == 1 ? (int8_t)*bytes : wide;
}

static inline uint8_t *emit_far_jump(uint8_t *to, uintptr_t target)
{
    to = emit(to, "\xff\x25\0\0\0\0", 6); /* jmp *0(%rip) */
    return emit(to, &target, sizeof target);
}

#endif
