/*
 * Copies a block of the program's instructions into the cache.
 *
 * | The program has           | The cache gets                                                  |
 * |---------------------------|-----------------------------------------------------------------|
 * | a memory operand          | a check of its address, and then the instruction                |
 * | an operand relative to RIP| a new displacement, or a borrowed register if that cannot reach |
 * | a call                    | a push of the program's own return address, and then a jump     |
 * | a direct branch           | a branch to a stub, which translates the target and links to it |
 * | a return or other branch  | the target in RAX, and a jump to the table's lookup             |
 * | a system call, or POPF    | a jump to the agent, with its address in RAX                    |
 *
 * The program's stack holds just what it would have held, so exceptions, longjmp and fibers need
 * nothing. No added instruction changes a flag. Each sequence changes the program's state in one
 * instruction, and its marks say how a signal before or after that one is to see it.
 */
#include "code.h"
#include "translator.h"

/* ---- Plain instructions ---- */

/* No instruction with a ModRM operand uses one of these three without naming it. */
static unsigned unused_register(const struct translator *t)
{
    unsigned middle = shape_middle(t->code, &t->shape), third = t->shape.third_register & 7U;
    if (middle != ENCODED_RSI && third != ENCODED_RSI)
        return ENCODED_RSI;
    return middle != ENCODED_RDI && third != ENCODED_RDI ? ENCODED_RDI : ENCODED_RBP;
}

/* The operand becomes the same displacement from a register that holds what RIP would. */
static void copy_with_borrowed_base(struct translator *t)
{
    const struct shape *shape = &t->shape;
    unsigned base = unused_register(t);
    borrow(t, t->pc, base);
    put_constant(t, base, next_pc(t));
    uint8_t *copy = t->draft->next;
    put(t, t->code, shape->length);
    copy[shape->modrm_at] = (uint8_t)((copy[shape->modrm_at] & 0x38) | 0x80 | base);
    if (shape->rex & REX_B)
        copy[shape->rex_at - 1] ^= shape->encoding == LEGACY ? REX_B : REX_B << 5;

    struct mark *after = mark_saved(t, next_pc(t), base, 0);
    put_state_move(t, true, base, STATE_RAX);
    after->saved_until = SAVE_SIZE;
    begin_copying(t, after);
}

bool translator_copy(struct translator *t)
{
    const struct shape *shape = &t->shape;
    uintptr_t end = cache_runnable(t->draft) + shape->length;
    int64_t distance = shape->rip_relative ? (int64_t)(relative_operand(t) - end) : 0;
    if (!fits_32_bits(distance))
        return false;
    if (!t->is_copying)
        begin_copying(t, mark_moment(t, t->pc));
    uint8_t *copy = t->draft->next;
    put(t, t->code, shape->length);
    if (shape->rip_relative)
        emit(copy + shape->displacement_at, &distance, sizeof(int32_t));
    return true;
}

/* ---- Branches ---- */

/* The displacement is changed while threads run, so it must lie within one cache line. */
void translator_branch(struct translator *t, int condition, uintptr_t target)
{
    size_t opcode_size = condition == ALWAYS ? 1 : 2;
    while ((cache_runnable(t->draft) + opcode_size) % CACHE_LINE > CACHE_LINE - sizeof(int32_t))
        PUT(t, 0x90);
    put_branch_opcode(t, condition);
    t->links[t->link_count++] = cache_add_link(t->draft, target);
    put_32(t, 0);
}

void translator_jump(struct translator *t, uintptr_t target)
{
    mark_moment(t, target);
    translator_branch(t, ALWAYS, target);
}

static void put_stubs(struct translator *t)
{
    for (size_t index = 0; index < t->link_count; index++) {
        struct link *link = t->links[index];
        link->stub = cache_runnable(t->draft);
        borrow(t, link->target, 0);
        put_constant(t, 0, (uintptr_t)link);
        put_transfer(t, false, CPU_LINK);
        cache_finish_link(link);
    }
}

void cpu_link(uintptr_t site, intptr_t to_writable, uintptr_t target)
{
    int64_t distance = (int64_t)(target - (site + sizeof(int32_t)));
    /* One store, which a running thread sees whole. It comes after those that wrote the target,
     * and the processor's fetches are in order. */
    if (fits_32_bits(distance))
        __asm__ volatile("movl %1, (%0)" ::"r"(site + (uintptr_t)to_writable),
                         "r"((int32_t)distance)
                         : "memory");
}

/* Returns where the address is to be written, once the code after the push is complete. */
static uint8_t *put_push_of_literal(struct translator *t)
{
    PUT(t, 0xff, 0x35, 0, 0, 0, 0);
    return t->draft->next;
}

/* It is aligned, in case the program has the processor check that. */
static void put_literal(struct translator *t, uint8_t *after_push)
{
    t->draft->next += -(uintptr_t)t->draft->next % sizeof(uintptr_t);
    int64_t distance = t->draft->next - after_push;
    emit(after_push - sizeof(int32_t), &distance, sizeof(int32_t));
    uintptr_t return_address = next_pc(t);
    put(t, &return_address, sizeof return_address);
}

static void translate_direct(struct translator *t, enum branch branch)
{
    uintptr_t target = branch_target(t->pc, t->code, &t->shape);
    if (branch == BRANCH_JUMP) {
        translator_jump(t, target);
        return;
    }
    mark_moment(t, t->pc);
    if (branch == BRANCH_CONDITIONAL) {
        translator_branch(t, t->shape.opcode & 0xf, target);
    } else if (branch == BRANCH_CALL) {
        uint8_t *after_push = put_push_of_literal(t);
        translator_jump(t, target);
        put_literal(t, after_push);
    } else {
        /* LOOP and JRCXZ have only a short form, which here skips the jump that follows it. */
        put(t, t->code, t->shape.length);
        uint8_t *after = t->draft->next;
        translator_jump(t, next_pc(t));
        after[-1] = (uint8_t)(t->draft->next - after);
        translator_jump(t, target);
    }
}

static void translate_indirect(struct translator *t, enum branch branch)
{
    const struct shape *shape = &t->shape;
    borrow(t, t->pc, 0);
    if (branch == BRANCH_RETURN) {
        uint16_t arguments = 0;
        if (shape->immediate_size)
            __builtin_memcpy(&arguments, t->code + shape->length - 2, sizeof arguments);
        if (arguments) {
            PUT(t, 0x48, 0x8b, 0x04, 0x24, 0x48, 0x8d, 0xa4, 0x24); /* mov (%rsp), %rax; lea */
            put_32(t, arguments + sizeof(uintptr_t));
        } else {
            PUT(t, 0x58); /* pop %rax */
        }
    } else if (shape->rip_relative) {
        uintptr_t slot = relative_operand(t);
        PUT(t, 0x48, 0xa1);
        put(t, &slot, sizeof slot);
    } else {
        if (shape->segment)
            PUT(t, shape->segment);
        put_with_operand(t, 0x8b);
    }
    uint8_t *after_push = branch == BRANCH_CALL_INDIRECT ? put_push_of_literal(t) : NULL;
    mark_saved(t, MARK_PC_IN_SCRATCH, 0, 0);
    put_transfer(t, false, CPU_DISPATCH);
    if (after_push)
        put_literal(t, after_push);
}

static void hand_to_agent(struct translator *t, enum cpu_routine routine)
{
    borrow(t, t->pc, 0);
    put_constant(t, 0, t->pc);
    put_transfer(t, false, routine);
}

/* ---- What cannot be translated ---- */

static enum cpu_obstacle obstacle_in(const struct translator *t, enum branch branch)
{
    const struct shape *shape = &t->shape;
    unsigned middle = shape->modrm_at ? shape_middle(t->code, shape) : 0;
    bool is_primary = shape->map == PRIMARY_MAP;
    bool is_escape = shape->map == ESCAPE_MAP && shape->encoding == LEGACY;
    if (branch == BRANCH_OTHER || (shape->rip_relative && shape->has_short_address))
        return CPU_UNKNOWN_INSTRUCTION;
    if (shape->segment == SEGMENT_GS || (is_primary && shape->opcode == 0x8e && middle == 5) ||
        (is_escape && (shape->opcode == 0xa9 || shape->opcode == 0xb5)) ||
        (is_escape && shape->opcode == 0xae && shape->selector == SELECTS_F3 &&
         !shape->has_memory_operand && (middle == 1 || middle == 3)))
        return CPU_OWN_REGISTER;
    return restartable_is_announced(t) ? CPU_RESTARTABLE : CPU_NO_OBSTACLE;
}

/* ---- A block ---- */

bool translator_fetch(struct translator *t, uintptr_t limit, uint8_t spare[DECODER_REACH])
{
    t->code = code_without_probe(t->pc);
    if (t->code == (const uint8_t *)t->pc && limit - t->pc < DECODER_REACH)
        t->code = memcpy(memset(spare, 0, DECODER_REACH), t->code, limit - t->pc);
    return decode_shape(t->code, &t->shape) && next_pc(t) <= limit;
}

/* Returns whether the block goes on. */
static bool translate_instruction(struct translator *t, enum branch branch)
{
    if (t->checks)
        instrument_instruction(t);
    switch (branch) {
    case BRANCH_NONE:
    case BRANCH_TRAP:
        if (!translator_copy(t))
            copy_with_borrowed_base(t);
        return true;
    case BRANCH_SYSTEM_CALL:
    case BRANCH_POP_FLAGS:
        hand_to_agent(t, branch == BRANCH_SYSTEM_CALL ? CPU_SYSTEM_CALL : CPU_POP_FLAGS);
        return false;
    case BRANCH_RETURN:
    case BRANCH_JUMP_INDIRECT:
    case BRANCH_CALL_INDIRECT:
        translate_indirect(t, branch);
        return false;
    default:
        translate_direct(t, branch);
        return branch == BRANCH_CONDITIONAL;
    }
}

size_t cpu_translate(struct draft *draft, uintptr_t pc, uintptr_t limit, bool may_change,
                     enum cpu_obstacle *obstacle)
{
    struct translator t;
    t.draft = draft;
    t.pc = pc;
    t.link_count = 0;
    t.is_copying = t.has_rounded = false;
    t.checks = !is_agent_code(pc);
    for (size_t count = 0;; count++) {
        uint8_t spare[DECODER_REACH];
        enum branch branch =
            translator_fetch(&t, limit, spare) ? branch_of(t.code, &t.shape) : BRANCH_OTHER;
        *obstacle = branch == BRANCH_OTHER ? CPU_UNKNOWN_INSTRUCTION : obstacle_in(&t, branch);
        if (*obstacle && count == 0) {
            if (*obstacle != CPU_RESTARTABLE || !restartable_translate(&t, limit))
                return 0;
            break;
        }
        if (*obstacle) {
            translator_jump(&t, t.pc);
            break;
        }
        if (count == 0)
            instrument_entry(&t);
        bool goes_on = translate_instruction(&t, branch);
        t.pc = next_pc(&t);
        if (!goes_on)
            break;
        bool may_have_changed = may_change && (operand_use(t.code, &t.shape) == USES_WRITE ||
                                               is_string_instruction(&t.shape));
        if (may_have_changed || branch == BRANCH_TRAP || count + 1 == MAX_BLOCK_INSTRUCTIONS ||
            t.link_count + 2 >= MAX_BLOCK_LINKS) {
            translator_jump(&t, t.pc);
            break;
        }
    }
    put_stubs(&t);
    return t.pc - pc;
}
