/* The checks that stand before an instruction. Each switches to the agent's stack, works the
   address out in RAX, and calls its helper in glue.S. */
#include "translate/observer.h"
#include "translate/shadow.h"
#include "translator.h"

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

static bool is_on_stack(const struct translator *t)
{
    return has_sib(t) && (t->code[t->shape.modrm_at + 1] & 7) == ENCODED_RSP &&
           !(t->shape.rex & REX_B);
}

static bool has_absolute_address(const struct translator *t)
{
    return t->code[t->shape.modrm_at] >> 6 == 0 && has_sib(t) &&
           t->code[t->shape.modrm_at + 1] == 0x25 && !(t->shape.rex & REX_X);
}

/* A string function may load the last word within its length limit, though the string has ended. */
static bool loads_tail(const struct translator *t)
{
    unsigned base = t->code[t->shape.modrm_at + 1] & 7U;
    return has_sib(t) && (base == ENCODED_RSI || base == ENCODED_RDI) && !(t->shape.rex & REX_B) &&
           t->shape.displacement_size == 1 &&
           read_signed(t->code + t->shape.displacement_at, 1) < 0;
}

static void check_operand(struct translator *t, enum memory_use use)
{
    const struct shape *shape = &t->shape;
    enum cpu_routine routine =
        operand_has_lanes(shape) || operand_is_masked(shape) ? CPU_CHECK_COMPLEX
        : use == USES_WRITE                                  ? CPU_CHECK_WRITE
        : use == USES_READ ? (loads_tail(t) ? CPU_CHECK_ROUNDED : CPU_CHECK_READ)
        : t->has_rounded   ? CPU_CHECK_ROUNDED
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

static bool rounds_argument(const struct translator *t)
{
    enum { AND_RSI = 0xe6 };
    return t->shape.map == PRIMARY_MAP && (t->shape.opcode & ~2) == 0x81 &&
           (t->code[t->shape.modrm_at] & ~1) == AND_RSI && !(t->shape.rex & REX_B);
}

void instrument_instruction(struct translator *t)
{
    check_instruction(t);
    t->has_rounded |= rounds_argument(t);
}

void instrument_entry(struct translator *t)
{
    if (!observer_intercepts(t->pc))
        return;
    struct mark *mark = begin_check(t);
    put_constant(t, 0, t->pc);
    end_check(t, mark, CPU_INTERCEPT);
}
