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
#include "emit.h"
#include "glue.h"
#include "operands.h"
#include "translate/cache.h"
#include "translate/observer.h"
#include "translate/regions.h"
#include "translate/shadow.h"

enum { ENCODED_RSP = 4, ENCODED_RBP = 5, ENCODED_RSI = 6, ENCODED_RDI = 7 };

struct translator {
    struct draft *draft;
    uintptr_t pc; /* of the instruction at hand */
    const uint8_t *code;
    struct shape shape;
    bool is_copying;  /* the last mark covers plain copies, and another may follow it */
    bool has_rounded; /* an instruction has aligned RSI or RDI downwards */
    bool checks;
    struct link *links[MAX_BLOCK_LINKS];
    size_t link_count;
};

static uintptr_t next_pc(const struct translator *t)
{
    return t->pc + t->shape.length;
}

__attribute__((always_inline)) static inline void put(struct translator *t, const void *bytes,
                                                      size_t size)
{
    t->draft->next = emit(t->draft->next, bytes, size);
}

#define PUT(t, ...) put(t, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void put_32(struct translator *t, uint64_t value)
{
    put(t, &value, sizeof(uint32_t));
}

/* MOV between a register, by its encoding, and the state. */
static void put_state_move(struct translator *t, bool loads, unsigned number, uint8_t offset)
{
    PUT(t, 0x65, 0x48, loads ? 0x8b : 0x89, (uint8_t)(number << 3 | 4), 0x25, offset, 0, 0, 0);
}

static void put_transfer(struct translator *t, bool calls, enum cpu_routine routine)
{
    PUT(t, 0x65, 0xff, calls ? 0x14 : 0x24, 0x25);
    put_32(t, STATE_ROUTINES + routine * sizeof(uintptr_t));
}

static void put_constant(struct translator *t, unsigned number, uintptr_t value)
{
    PUT(t, 0x48, (uint8_t)(0xb8 + number));
    put(t, &value, sizeof value);
}

/* ---- Marks ---- */

/* What follows stands for the moment before the instruction at `pc`. */
static struct mark *mark_moment(struct translator *t, uintptr_t pc)
{
    t->is_copying = false;
    return cache_add_mark(t->draft, pc);
}

/* The same, while a register is in the state: from `from` bytes on. */
static struct mark *mark_saved(struct translator *t, uintptr_t pc, unsigned number, uint8_t from)
{
    struct mark *mark = mark_moment(t, pc);
    mark->saved = register_encoded_as(number);
    mark->saved_from = from;
    mark->saved_until = UINT8_MAX;
    return mark;
}

static void borrow(struct translator *t, uintptr_t pc, unsigned number)
{
    mark_saved(t, pc, number, SAVE_SIZE);
    put_state_move(t, false, number, STATE_RAX);
}

/* After `mark`, the copies of the program's instructions begin here. */
static void begin_copying(struct translator *t, struct mark *mark)
{
    mark->lead = (uint8_t)cache_offset_from(t->draft, mark);
    t->is_copying = true;
}

/* ---- Operands ---- */

static uintptr_t relative_operand(const struct translator *t)
{
    return next_pc(t) + (uintptr_t)read_signed(t->code + t->shape.displacement_at, 4);
}

static bool has_sib(const struct translator *t)
{
    return (t->code[t->shape.modrm_at] & 7) == 4;
}

static bool is_on_stack(const struct translator *t)
{
    return has_sib(t) && (t->code[t->shape.modrm_at + 1] & 7) == ENCODED_RSP &&
           !(t->shape.rex & REX_B);
}

/* LEA or MOV of the instruction's ModRM operand, into RAX. */
static void put_with_operand(struct translator *t, uint8_t opcode)
{
    const struct shape *shape = &t->shape;
    uint8_t modrm = t->code[shape->modrm_at] & 0xc7;
    bool has_lanes = operand_has_lanes(shape);
    if (shape->has_short_address)
        PUT(t, 0x67);
    PUT(t, (uint8_t)(0x48 | (shape->rex & (has_lanes ? REX_B : REX_B | REX_X))), opcode);
    bool is_scaled = shape->encoding == EVEX && shape->displacement_size == 1;
    PUT(t, is_scaled ? modrm ^ 0xc0 : modrm);
    if (shape->has_memory_operand && has_sib(t))
        PUT(t,
            has_lanes ? (t->code[shape->modrm_at + 1] & 7) | 0x20 : t->code[shape->modrm_at + 1]);
    const uint8_t *displacement = t->code + shape->displacement_at;
    if (is_scaled)
        put_32(t, (uint64_t)(read_signed(displacement, 1) * operand_scale(shape)));
    else if (shape->displacement_size == 1)
        put(t, displacement, 1);
    else if (shape->displacement_size == 4)
        put(t, displacement, 4);
}

/* ---- Checks ---- */

static struct mark *begin_check(struct translator *t)
{
    struct mark *mark = mark_moment(t, t->pc);
    put_state_move(t, false, ENCODED_RSP, STATE_RSP);
    put_state_move(t, true, ENCODED_RSP, STATE_STACK);
    PUT(t, 0x50); /* push %rax */
    return mark;
}

static void end_check(struct translator *t, struct mark *mark, enum cpu_routine routine)
{
    put_transfer(t, true, routine);
    PUT(t, 0x58, 0x5c); /* pop %rax; pop %rsp */
    begin_copying(t, mark);
}

/* Whatever starts to watch a fixed address also flushes the cache. */
static void check_fixed(struct translator *t, uintptr_t address, enum cpu_routine routine)
{
    if (!shadow_at(address))
        return;
    struct mark *mark = begin_check(t);
    put_constant(t, 0, address);
    end_check(t, mark, routine);
}

static bool has_absolute_address(const struct translator *t)
{
    return t->code[t->shape.modrm_at] >> 6 == 0 && has_sib(t) &&
           t->code[t->shape.modrm_at + 1] == 0x25 && !(t->shape.rex & REX_X);
}

static void check_operand(struct translator *t, enum memory_use use)
{
    const struct shape *shape = &t->shape;
    enum cpu_routine routine = operand_has_lanes(shape) || operand_is_masked(shape)
                                   ? CPU_CHECK_COMPLEX
                               : use == USES_WRITE ? CPU_CHECK_WRITE
                               : use == USES_READ  ? CPU_CHECK_READ
                               : t->has_rounded    ? CPU_CHECK_ROUNDED
                                                   : CPU_CHECK_VECTOR;
    if (shape->rip_relative) {
        check_fixed(t, relative_operand(t), routine == CPU_CHECK_VECTOR ? CPU_CHECK_READ : routine);
        return;
    }
    /* Thread-locals lie below the thread pointer, and the C library's own words above it. */
    bool is_thread_header = shape->segment && has_absolute_address(t) &&
                            read_signed(t->code + shape->displacement_at, 4) >= 0;
    if (is_on_stack(t) || is_thread_header ||
        (shape->displacement_size == 1 && operand_scale(shape) == 0))
        return;
    struct mark *mark = begin_check(t);
    put_with_operand(t, 0x8d);
    if (shape->segment)
        routine = use == USES_WRITE ? CPU_CHECK_THREAD_WRITE : CPU_CHECK_THREAD_READ;
    end_check(t, mark, routine);
}

static void check_instruction(struct translator *t)
{
    enum { LOAD_FROM_ADDRESS = 0xa0 };
    const struct shape *shape = &t->shape;
    enum memory_use use = operand_use(t->code, shape);
    if (use != USES_NOTHING) {
        check_operand(t, use);
    } else if (shape->segment || shape->has_short_address) {
        return;
    } else if (is_string_instruction(shape)) {
        end_check(t, begin_check(t), CPU_CHECK_COMPLEX);
    } else if (shape->map == PRIMARY_MAP && (shape->opcode & ~3) == LOAD_FROM_ADDRESS) {
        uintptr_t address;
        __builtin_memcpy(&address, t->code + shape->length - sizeof address, sizeof address);
        check_fixed(t, address, shape->opcode & 2 ? CPU_CHECK_WRITE : CPU_CHECK_READ);
    }
}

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

static void copy_instruction(struct translator *t)
{
    const struct shape *shape = &t->shape;
    uintptr_t end = cache_runnable(t->draft) + shape->length;
    int64_t distance = shape->rip_relative ? (int64_t)(relative_operand(t) - end) : 0;
    if (!fits_32_bits(distance)) {
        copy_with_borrowed_base(t);
        return;
    }
    if (!t->is_copying)
        begin_copying(t, mark_moment(t, t->pc));
    uint8_t *copy = t->draft->next;
    put(t, t->code, shape->length);
    if (shape->rip_relative)
        emit(copy + shape->displacement_at, &distance, sizeof(int32_t));
}

/* ---- Branches ---- */

enum { ALWAYS = -1 };

/* The displacement is changed while threads run, so it must lie within one cache line. */
static void put_link(struct translator *t, int condition, uintptr_t target)
{
    size_t opcode_size = condition == ALWAYS ? 1 : 2;
    while ((cache_runnable(t->draft) + opcode_size) % CACHE_LINE > CACHE_LINE - sizeof(int32_t))
        PUT(t, 0x90);
    if (condition == ALWAYS)
        PUT(t, 0xe9);
    else
        PUT(t, 0x0f, (uint8_t)(0x80 | condition));
    t->links[t->link_count++] = cache_add_link(t->draft, target);
    put_32(t, 0);
}

static void jump_to(struct translator *t, uintptr_t target)
{
    mark_moment(t, target);
    put_link(t, ALWAYS, target);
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

static void put_literal(struct translator *t, uint8_t *after_push)
{
    int64_t distance = t->draft->next - after_push;
    emit(after_push - sizeof(int32_t), &distance, sizeof(int32_t));
    uintptr_t return_address = next_pc(t);
    put(t, &return_address, sizeof return_address);
}

static void translate_direct(struct translator *t, enum branch branch)
{
    uintptr_t target = branch_target(t->pc, t->code, &t->shape);
    if (branch == BRANCH_JUMP) {
        jump_to(t, target);
        return;
    }
    mark_moment(t, t->pc);
    if (branch == BRANCH_CONDITIONAL) {
        put_link(t, t->shape.opcode & 0xf, target);
    } else if (branch == BRANCH_CALL) {
        uint8_t *after_push = put_push_of_literal(t);
        jump_to(t, target);
        put_literal(t, after_push);
    } else {
        /* LOOP and JRCXZ have only a short form, which here skips the jump that follows it. */
        put(t, t->code, t->shape.length);
        uint8_t *after = t->draft->next;
        jump_to(t, next_pc(t));
        after[-1] = (uint8_t)(t->draft->next - after);
        jump_to(t, target);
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

/* A restartable sequence is announced by the address of its descriptor, just before it begins. The
 * kernel restarts it only if it runs at the addresses that the descriptor gives. */
static bool announces_restartable_sequence(const struct translator *t)
{
    enum { NEAR = 256 };
    const struct descriptor {
        uint32_t version, flags;
        uint64_t start, size, abort;
    } *descriptor = (const void *)relative_operand(t);
    return (uintptr_t)descriptor % sizeof *descriptor == 0 &&
           regions_is_module_data((uintptr_t)descriptor, t->pc) && descriptor->version == 0 &&
           descriptor->start - next_pc(t) < NEAR && descriptor->size - 1 < PAGE &&
           descriptor->abort - descriptor->start >= descriptor->size;
}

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
    return is_primary && shape->opcode == 0x8d && shape->rip_relative &&
                   announces_restartable_sequence(t)
               ? CPU_RESTARTABLE
               : CPU_NO_OBSTACLE;
}

/* ---- A block ---- */

static bool fetch(struct translator *t, uintptr_t limit, uint8_t spare[2 * MAX_INSTRUCTION])
{
    t->code = code_without_probe(t->pc);
    if (t->code == (const uint8_t *)t->pc && limit - t->pc < 2 * MAX_INSTRUCTION)
        t->code = memcpy(memset(spare, 0, 2 * MAX_INSTRUCTION), t->code, limit - t->pc);
    return decode_shape(t->code, &t->shape) && next_pc(t) <= limit;
}

static bool rounds_argument(const struct translator *t)
{
    enum { AND_RSI = 0xe6 };
    return t->shape.map == PRIMARY_MAP && (t->shape.opcode & ~2) == 0x81 &&
           (t->code[t->shape.modrm_at] & ~1) == AND_RSI && !(t->shape.rex & REX_B);
}

/* Returns whether the block goes on. */
static bool translate_instruction(struct translator *t, enum branch branch)
{
    if (t->checks)
        check_instruction(t);
    t->has_rounded |= rounds_argument(t);
    switch (branch) {
    case BRANCH_NONE:
    case BRANCH_TRAP:
        copy_instruction(t);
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
        uint8_t spare[2 * MAX_INSTRUCTION];
        enum branch branch = fetch(&t, limit, spare) ? branch_of(t.code, &t.shape) : BRANCH_OTHER;
        *obstacle = branch == BRANCH_OTHER ? CPU_UNKNOWN_INSTRUCTION : obstacle_in(&t, branch);
        if (*obstacle && count == 0)
            return 0;
        if (*obstacle) {
            jump_to(&t, t.pc);
            break;
        }
        if (count == 0 && observer_intercepts(pc)) {
            struct mark *mark = begin_check(&t);
            put_constant(&t, 0, pc);
            end_check(&t, mark, CPU_INTERCEPT);
            t.is_copying = false;
        }
        bool goes_on = translate_instruction(&t, branch);
        t.pc = next_pc(&t);
        if (!goes_on)
            break;
        bool may_have_changed = may_change && (operand_use(t.code, &t.shape) == USES_WRITE ||
                                               is_string_instruction(&t.shape));
        if (may_have_changed || branch == BRANCH_TRAP || count + 1 == MAX_BLOCK_INSTRUCTIONS ||
            t.link_count + 2 >= MAX_BLOCK_LINKS) {
            jump_to(&t, t.pc);
            break;
        }
    }
    put_stubs(&t);
    return t.pc - pc;
}
