/* The shape of an x86-64 instruction: enough to move it elsewhere. The agent can link no decoder,
   so the tests hold this one against Zydis. */
#ifndef ONSET_AGENT_DECODE_H
#define ONSET_AGENT_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_INSTRUCTION = 15, PRIMARY_MAP = 0, ESCAPE_MAP = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

/* How far decode_shape may read. */
enum { DECODER_REACH = 2 * MAX_INSTRUCTION };

enum encoding { LEGACY, VEX_SHORT, VEX, EVEX };
enum rex_bit { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum selector { SELECTS_NONE, SELECTS_66, SELECTS_F3, SELECTS_F2 };
enum segment { SEGMENT_FS = 0x64, SEGMENT_GS = 0x65 };

struct shape {
    uint8_t length;
    uint8_t encoding, map, opcode;
    uint8_t selector; /* the prefix that chooses among an opcode's instructions */
    uint8_t segment;  /* 0 for those that have no base */
    uint8_t rex;      /* its bits, whichever prefix holds them */
    uint8_t rex_at;   /* one more than the place of the byte that holds REX.B, or 0 */
    uint8_t modrm_at; /* 0 if it has no such byte */
    uint8_t displacement_at, displacement_size;
    uint8_t immediate_size; /* the immediate comes last */
    bool has_memory_operand, rip_relative, relative_branch;
    bool has_short_operand, has_short_address;

    /* Of VEX and EVEX. */
    uint8_t third_register, vector_size, mask_register;
    bool broadcasts;
};

/* False for what is no instruction, or a privileged or obsolete one. */
bool decode_shape(const uint8_t *code, struct shape *shape);

/* The middle field of the ModRM byte: a register, or more of the opcode. */
static inline unsigned shape_middle(const uint8_t *code, const struct shape *shape)
{
    return code[shape->modrm_at] >> 3 & 7U;
}

/* How an instruction passes control on. */
enum branch {
    BRANCH_NONE,
    BRANCH_TRAP, /* nothing need follow it */
    BRANCH_SYSTEM_CALL,
    BRANCH_POP_FLAGS,
    BRANCH_JUMP,
    BRANCH_CONDITIONAL,
    BRANCH_LOOP, /* LOOP or JRCXZ */
    BRANCH_CALL,
    BRANCH_JUMP_INDIRECT,
    BRANCH_CALL_INDIRECT,
    BRANCH_RETURN,
    BRANCH_OTHER, /* far, 16 bits wide, or the start of a transaction */
};

enum branch branch_of(const uint8_t *code, const struct shape *shape);

/* Of a relative branch that stands at `pc`. */
uintptr_t branch_target(uintptr_t pc, const uint8_t *code, const struct shape *shape);

/* A displacement or an immediate of one byte or four, sign-extended. */
static inline int64_t read_signed(const uint8_t *bytes, size_t size)
{
    int32_t wide = 0;
    if (size == sizeof wide)
        __builtin_memcpy(&wide, bytes, sizeof wide);
    return size == 1 ? (int8_t)*bytes : wide;
}

#endif
