#include "code.h"
#include "context.h"
#include "decode.h"
#include "emit.h"

#include <sys/mman.h>

/* Each moved instruction grows to at most a short branch and a far jump. */
enum { TRAMPOLINE_SIZE = JUMP_SIZE * (2 + FAR_JUMP_SIZE) + MAX_INSTRUCTION + FAR_JUMP_SIZE };

void code_bind(uint8_t binding[BINDING_SIZE], any_function *function, const void *context)
{
    uint8_t *to = emit(binding, "\x49\xb9", 2); /* movabs $context, %r9 */
    emit_far_jump(emit(to, &context, sizeof context), (uintptr_t)function);
}

static bool is_conditional_jump(const struct shape *shape)
{
    return shape->opcode >> 4 == (shape->map == PRIMARY_MAP ? 0x7 : 0x8);
}

static bool is_jump(const struct shape *shape)
{
    return shape->map == PRIMARY_MAP && (shape->opcode == 0xe9 || shape->opcode == 0xeb);
}

/* An indirect call counts, since an unwinder would not know the address that it returns to. */
static bool leaves_indirectly(const uint8_t *code, const struct shape *shape)
{
    unsigned operation = code[shape->modrm_at] >> 3 & 7U;
    return shape->map == PRIMARY_MAP && (shape->opcode == 0xc2 || shape->opcode == 0xc3 ||
                                         (shape->opcode == 0xff && operation - 2 < 4));
}

/* NULL if it cannot move. */
static uint8_t *move_instruction(uint8_t *to, const uint8_t *from, const struct shape *shape)
{
    const uint8_t *next = from + shape->length;
    if (shape->relative_branch) {
        int64_t offset = read_signed(next - shape->immediate_size, shape->immediate_size);
        if (shape->map == PRIMARY_MAP && shape->opcode == 0xe8) {
            /* A call, which is long enough to come last, returns straight to the original. */
            to = emit(to, "\xff\x35\x0e\0\0\0", 6); /* push 14(%rip) */
            return emit(emit_far_jump(to, (uintptr_t)(next + offset)), &next, sizeof next);
        }
        uint8_t skip_unless[] = {0x70 | ((shape->opcode & 0xf) ^ 1), FAR_JUMP_SIZE};
        if (is_conditional_jump(shape))
            to = emit(to, skip_unless, sizeof skip_unless);
        else if (!is_jump(shape))
            return NULL;
        return emit_far_jump(to, (uintptr_t)(next + offset));
    }
    if (leaves_indirectly(from, shape))
        return NULL;
    emit(to, from, shape->length);
    if (shape->rip_relative) {
        int64_t moved = read_signed(from + shape->displacement_at, 4) + (from - to);
        if (!fits_32_bits(moved))
            return NULL;
        emit(to + shape->displacement_at, &moved, 4);
    }
    return to + shape->length;
}

static bool write_trampoline(uint8_t *to, const uint8_t *entry)
{
    const uint8_t *from = entry;
    while (from < entry + JUMP_SIZE) {
        struct shape shape;
        if (!decode_shape(from, &shape) || !(to = move_instruction(to, from, &shape)))
            return false;
        from += shape.length;
        if (is_jump(&shape) && from < entry + JUMP_SIZE)
            return false; /* the next function may begin there */
    }
    emit_far_jump(to, (uintptr_t)from);
    return true;
}

static bool write_jump(uintptr_t at, const uint8_t *target)
{
    uintptr_t page = page_floor(at);
    size_t size = at + JUMP_SIZE - page;
    if (SYSTEM_CALL(mprotect, page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    uintptr_t offset = (uintptr_t)target - (at + JUMP_SIZE);
    emit(emit((uint8_t *)at, "\xe9", 1), &offset, 4);
    SYSTEM_CALL(mprotect, page, size, PROT_READ | PROT_EXEC);
    return true;
}

bool code_detour(uintptr_t entry, any_function *hook)
{
    uint8_t *binding = code_allocate(BINDING_SIZE + TRAMPOLINE_SIZE, entry);
    if (!binding || !write_trampoline(binding + BINDING_SIZE, (const uint8_t *)entry))
        return false;
    code_bind(binding, hook, binding + BINDING_SIZE);
    return write_jump(entry, binding);
}

bool code_probe(uintptr_t site, const struct probe *probe)
{
    static const uint8_t hit[] = {
        0x48, 0x8d, 0x64, 0x24, 0x80,                   /* lea -128(%rsp), %rsp */
        0xff, 0x35, 0xe5, 0xff, 0xff, 0xff,             /* push words[0] */
        0xff, 0x15, 0xe7, 0xff, 0xff, 0xff,             /* call *words[1] */
        0x48, 0x8d, 0xa4, 0x24, 0x88, 0x00, 0x00, 0x00, /* lea 136(%rsp), %rsp */
    };
    const uintptr_t words[] = {(uintptr_t)probe, (uintptr_t)probe_entry};

    uint8_t *start = code_allocate(sizeof words + sizeof hit + TRAMPOLINE_SIZE, site);
    if (!start)
        return false;
    uint8_t *to = emit(emit(start, words, sizeof words), hit, sizeof hit);
    return write_trampoline(to, (const uint8_t *)site) && write_jump(site, start + sizeof words);
}
