/* REP MOVS and REP STOS. Stepping them would take a signal for each element. */
#include "decode.h"
#include "watch/displace.h"

enum { MOVS = 0xa4, STOS = 0xaa, DIRECTION_FLAG = 0x400 };

/* 0 if the instruction is neither. */
static size_t element_size(const ucontext_t *context, struct shape *shape)
{
    const uint8_t *code = (const uint8_t *)CONTEXT_PC(context);
    if (!decode_shape(code, shape) || shape->map != PRIMARY_MAP || !shape->has_repeat ||
        shape->has_segment || shape->has_short_address || code[0] == 0x66 || code[1] == 0x66 ||
        ((shape->opcode & ~1) != MOVS && (shape->opcode & ~1) != STOS))
        return 0;
    bool wide = (code[shape->length - 2] & 0xf8) == 0x48;
    return shape->opcode & 1 ? (wide ? 8 : 4) : 1;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

bool block_of(const ucontext_t *context, struct block *block)
{
    struct shape shape;
    size_t element = element_size(context, &shape);
    if (element == 0 || CONTEXT_REGISTER(context, EFL) & DIRECTION_FLAG)
        return false;
    block->to = CONTEXT_REGISTER(context, RDI);
    block->from = (shape.opcode & ~1) == MOVS ? CONTEXT_REGISTER(context, RSI) : 0;
    size_t room = smaller(PAGE - block->to % PAGE, PAGE - block->from % PAGE);
    if (block->from && block->to > block->from)
        room = smaller(room, block->to - block->from); /* it may copy what it has just written */
    block->size = smaller(room / element, CONTEXT_REGISTER(context, RCX)) * element;
    return block->size > 0;
}

bool block_carry_out(ucontext_t *context, struct block block)
{
    static uint8_t bytes[PAGE]; /* guarded by pages_lock; a signal stack may be small */
    struct shape shape;
    size_t element = element_size(context, &shape);
    if (element == 0 || (block.from && read_memory(bytes, block.from, block.size) != block.size))
        return false;
    for (size_t index = 0; !block.from && index < block.size; index++)
        bytes[index] = (uint8_t)(CONTEXT_REGISTER(context, RAX) >> index % element * 8);
    if (!write_memory(block.to, bytes, block.size))
        return false;
    CONTEXT_REGISTER(context, RDI) += block.size;
    CONTEXT_REGISTER(context, RSI) += block.from ? block.size : 0;
    CONTEXT_REGISTER(context, RCX) -= block.size / element;
    return true;
}
