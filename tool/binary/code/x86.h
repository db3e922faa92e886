/* x86-64 instructions, reduced to what following an address through them takes. */
#ifndef ONSET_BINARY_CODE_X86_H
#define ONSET_BINARY_CODE_X86_H

#include "binary/file/image.h"

/* General registers, by their encoding. */
enum {
    RAX = 0,
    RCX = 1,
    RDX = 2,
    RSP = 4,
    RBP = 5,
    RSI = 6,
    RDI = 7,
    REGISTER_COUNT = 16,
    NO_REGISTER = REGISTER_COUNT
};

/* The vector registers that are told apart. Floating-point arithmetic seldom needs more. */
enum { VECTOR_COUNT = 4 };

enum operation {
    OP_OTHER,
    OP_NOTHING,
    OP_MOVE,
    OP_LOAD_ADDRESS,
    OP_ADD,
    OP_SUBTRACT,
    OP_COMPARE,
    OP_PUSH,
    OP_POP,
    OP_CALL,
    /* The rest end a basic block. */
    OP_BRANCH,
    OP_BRANCH_IF_EQUAL,
    OP_BRANCH_IF_UNEQUAL,
    /* The rest never reach the next instruction. */
    OP_JUMP,
    OP_RETURN,
    OP_TRAP,
};

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_REGISTER,
    OPERAND_VECTOR,
    OPERAND_IMMEDIATE,
    OPERAND_MEMORY
};

struct operand {
    uint64_t value; /* an immediate or a displacement; if `relative`, the address that results */
    enum operand_kind kind : 8;
    uint8_t base; /* also the number of a register or a vector register */
    uint8_t index, scale, size;
    bool relative : 1, thread_relative : 1, read : 1, written : 1;
};

struct instruction {
    uint64_t address;
    struct operand target, source;
    enum operation operation : 8;
    uint8_t length;
    uint16_t written_registers; /* a bit for each */
};

/* False if the file holds no valid instruction at `address`. */
bool x86_decode(const struct image *image, uint64_t address, struct instruction *instruction);
/* The same for the `size` bytes that lie at `address`. */
bool x86_decode_bytes(const uint8_t *bytes, size_t size, uint64_t address,
                      struct instruction *instruction);

/* Whether the function sets up a frame pointer, as all unoptimized ones do. */
bool x86_keeps_frame(const struct image *image, uint64_t entry);

static inline bool is_direct(const struct instruction *transfer)
{
    return transfer->target.kind == OPERAND_IMMEDIATE;
}

#endif
