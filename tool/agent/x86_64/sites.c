/* Finds the instructions that a sleeping thread will run first, and that can take a probe. */
#include "code.h"
#include "decode.h"
#include "emit.h"
#include "glue.h"
#include "translate/regions.h"

/* The way out of a system call is a few instructions long. */
enum { MAX_STEPS = 256, MAX_DEPTH = 8 };

struct search {
    bool (*found)(uintptr_t site);
    unsigned steps_left;
};

static bool can_take_probe(uintptr_t pc, const struct shape *shape, enum branch branch)
{
    bool can_move = branch == BRANCH_NONE || branch == BRANCH_JUMP ||
                    branch == BRANCH_CONDITIONAL || branch == BRANCH_CALL;
    return can_move && shape->length >= JUMP_SIZE && pc % CACHE_LINE <= CACHE_LINE - JUMP_SIZE;
}

/* The stack pointer after the instruction, or 0 if it is no longer known. */
static uintptr_t stack_after(uintptr_t stack, const uint8_t *code, const struct shape *shape)
{
    enum { PUSH = 0x50, POP = 0x58, LEAVE = 0xc9, ADD_TO_RSP = 0xc4, SUBTRACT_FROM_RSP = 0xec };
    uint8_t modrm = shape->modrm_at ? code[shape->modrm_at] : 0;
    if (!stack || shape->map != PRIMARY_MAP)
        return stack;
    if ((shape->opcode & ~7) == PUSH || (shape->opcode & ~7) == POP)
        return shape->opcode >= POP ? stack + sizeof stack : stack - sizeof stack;
    if ((shape->opcode & ~2) == 0x81 && !(shape->rex & REX_B) &&
        (modrm == ADD_TO_RSP || modrm == SUBTRACT_FROM_RSP)) {
        uintptr_t amount =
            (uintptr_t)read_signed(code + shape->modrm_at + 1, shape->immediate_size);
        return modrm == ADD_TO_RSP ? stack + amount : stack - amount;
    }
    bool names_it = ((modrm & 0xc7) == 0xc4 && !(shape->rex & REX_B)) ||
                    ((shape->opcode == 0x8b || shape->opcode == 0x8d) && (modrm & 0x38) == 0x20 &&
                     !(shape->rex & REX_R));
    return names_it || shape->opcode == LEAVE ? 0 : stack;
}

/* The thread may have woken and reused its stack, so the word must be seen to follow a call. */
static uintptr_t return_address_at(uintptr_t stack)
{
    enum { LONGEST_CALL = 7 };
    uintptr_t address = 0;
    if (!stack || !read_memory(&address, stack, sizeof address) ||
        !regions_is_fixed_code(address - LONGEST_CALL))
        return 0;
    for (size_t length = 2; length <= LONGEST_CALL; length++) {
        const uint8_t *code = code_without_probe(address - length);
        struct shape shape;
        if (decode_shape(code, &shape) && shape.length == length &&
            (branch_of(code, &shape) == BRANCH_CALL ||
             branch_of(code, &shape) == BRANCH_CALL_INDIRECT))
            return address;
    }
    return 0;
}

static bool follow(struct search *search, uintptr_t pc, uintptr_t stack, unsigned depth)
{
    for (; search->steps_left > 0 && regions_is_fixed_code(pc); search->steps_left--) {
        const uint8_t *code = code_without_probe(pc);
        struct shape shape;
        if (!decode_shape(code, &shape))
            return false;
        enum branch branch = branch_of(code, &shape);
        if (can_take_probe(pc, &shape, branch))
            return search->found(pc);
        uintptr_t target = shape.relative_branch ? branch_target(pc, code, &shape) : 0;
        if (branch == BRANCH_TRAP)
            return true;
        /* A short loop has no site of its own, and its way out is followed anyway. */
        if (branch == BRANCH_CONDITIONAL && depth < MAX_DEPTH &&
            !follow(search, target, stack, depth + 1))
            return false;
        if (branch == BRANCH_RETURN) {
            pc = return_address_at(stack);
            stack += sizeof stack;
        } else if (branch == BRANCH_CALL) {
            /* Its callee will have a site before it returns, or this fails there. */
            pc = target;
            stack = 0;
        } else if (branch < BRANCH_CALL || branch == BRANCH_CALL_INDIRECT) {
            pc = branch == BRANCH_JUMP ? target : pc + shape.length;
            stack = stack_after(stack, code, &shape);
        } else {
            return false;
        }
    }
    return false;
}

bool cpu_find_probe_sites(uintptr_t pc, uintptr_t stack, bool (*found)(uintptr_t site))
{
    return follow(&(struct search){found, MAX_STEPS}, pc, stack, 0);
}
