/* What an instruction does with memory. The tests hold this against Zydis too. */
#ifndef ONSET_AGENT_OPERANDS_H
#define ONSET_AGENT_OPERANDS_H

#include "decode.h"

enum memory_use {
    USES_NOTHING, /* or only the stack, or an address that it does not follow */
    USES_READ,
    USES_WRITE, /* it may read as well */
    USES_VECTOR_READ,
};

/* For the operand of its ModRM byte. */
enum memory_use operand_use(const uint8_t *code, const struct shape *shape);

/* Whether the operand's index is a vector, as in a gather. */
bool operand_has_lanes(const struct shape *shape);

/* Whether a mask may keep the instruction from its operand. */
bool operand_is_masked(const struct shape *shape);

/* What a displacement of one byte is multiplied by; 0 if that is not known. */
unsigned operand_scale(const struct shape *shape);

/* MOVS, CMPS, STOS, LODS or SCAS, whose operands are implicit. */
static inline bool is_string_instruction(const struct shape *shape)
{
    return shape->map == PRIMARY_MAP && shape->opcode >= 0xa4 && shape->opcode <= 0xaf &&
           (shape->opcode & ~1) != 0xa8;
}

#endif
