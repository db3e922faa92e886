/* Finds the instructions that a sleeping thread will run first, and that can take a probe. */
#include "code.h"
#include "decode.h"
#include "emit.h"
#include "glue.h"
#include "translate/regions.h"

/* The way out of a system call is a few instructions long. */
enum { MAX_BRANCHES = 256 };

struct search {
    struct path {
        uintptr_t pc, stack;
    } paths[MAX_BRANCHES];
    size_t count;
    /* The stack pointer where a path that then returned lost track of it, or 0. */
    uintptr_t lost_at;
};

static bool can_take_probe(uintptr_t pc, const struct shape *shape, enum branch branch)
{
    bool can_move = branch == BRANCH_NONE || branch == BRANCH_JUMP ||
                    branch == BRANCH_JUMP_INDIRECT || branch == BRANCH_CONDITIONAL ||
                    branch == BRANCH_CALL;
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

/* False if there are too many. One that is listed already is not followed twice. */
static bool add_path(struct search *search, uintptr_t pc, uintptr_t stack)
{
    for (size_t index = 0; index < search->count; index++)
        if (search->paths[index].pc == pc && search->paths[index].stack == stack)
            return true;
    if (search->count == MAX_BRANCHES)
        return false;
    search->paths[search->count++] = (struct path){pc, stack};
    return true;
}

/* Where a function restores its stack pointer from a register, any return address in its frame or
 * just above may be the one. A probe behind one that is stale does no harm. */
static bool guess_returns(struct search *search)
{
    enum { FRAME = 1024, MAX_GUESSES = 8 };
    size_t size = readable_size(search->lost_at, FRAME), guesses = 0;
    for (size_t offset = 0; offset + sizeof offset <= size && guesses < MAX_GUESSES;
         offset += sizeof offset) {
        uintptr_t slot = search->lost_at + offset, address = return_address_at(slot);
        guesses += address && add_path(search, address, slot + sizeof slot);
    }
    return guesses > 0;
}

static bool follow(struct search *search, struct path path, bool (*found)(uintptr_t site))
{
    struct shape shape;
    uintptr_t last_known = 0;
    for (uintptr_t pc = path.pc, stack = path.stack; regions_is_fixed_code(pc);
         pc += shape.length) {
        const uint8_t *code = code_without_probe(pc);
        if (!decode_shape(code, &shape))
            return false;
        enum branch branch = branch_of(code, &shape);
        if (can_take_probe(pc, &shape, branch))
            return found(pc);
        switch (branch) {
        case BRANCH_TRAP:
            return true;
        case BRANCH_JUMP:
            return add_path(search, branch_target(pc, code, &shape), stack);
        case BRANCH_CALL:
            /* Its callee will have a site before it returns, or the search fails there. */
            return add_path(search, branch_target(pc, code, &shape), 0);
        case BRANCH_RETURN:
            if (!stack && last_known) {
                search->lost_at = last_known;
                return true;
            }
            return add_path(search, return_address_at(stack), stack + sizeof stack);
        case BRANCH_JUMP_INDIRECT:
        case BRANCH_OTHER:
            return false;
        default:
            if (shape.relative_branch && !add_path(search, branch_target(pc, code, &shape), stack))
                return false;
            last_known = stack ? stack : last_known;
            stack = stack_after(stack, code, &shape);
        }
    }
    return false;
}

bool cpu_find_probe_sites(uintptr_t pc, uintptr_t stack, bool (*found)(uintptr_t site))
{
    /* The program's stack may be small. The agent's lock guards this. */
    static struct search search;
    search.count = search.lost_at = 0;
    bool all = add_path(&search, pc, stack);
    size_t index = 0;
    for (; index < search.count; index++)
        all &= follow(&search, search.paths[index], found);
    if (search.lost_at)
        all &= guess_returns(&search);
    for (; index < search.count; index++)
        (void)follow(&search, search.paths[index], found);
    return all;
}
