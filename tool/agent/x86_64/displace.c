#include "watch/displace.h"

#include "decode.h"
#include "emit.h"

#include <sys/mman.h>

enum { CACHE_SIZE = 1 << 18, FAULTS_BEFORE_REWRITE = 200, MAX_REWRITES = 1024, CACHE_LINE = 64 };

struct stub {
    uint8_t code[MAX_INSTRUCTION + FAR_JUMP_SIZE + 3];
    uintptr_t original;
    struct shape shape;
    uint32_t faults;
};

static struct stub **cache; /* by address and zone; a collision only costs a second stub */

static struct rewrite {
    uint8_t *displacement;
    int32_t was;
    bool temporary;
} rewrites[MAX_REWRITES];
static size_t rewrite_count;
static bool any_temporary;

/* ---- Stubs ---- */

/* EVEX multiplies a short displacement by the size of the operand, which the fault gives away. */
static bool evex_displacement(const ucontext_t *context, const uint8_t *code,
                              const struct shape *shape, uintptr_t address, int64_t *displacement)
{
    static const int encoding[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15};
    const uint8_t *payload = code + shape->modrm_at - 4;
    bool masked = payload[2] & 7U;
    unsigned base = (code[shape->modrm_at] & 7U) | (payload[0] & 0x20 ? 0 : 8);
    if (masked || base % 8 == 4 || address % PAGE == 0)
        return false;
    *displacement = (int64_t)address - context->uc_mcontext.gregs[encoding[base]];
    return true;
}

/* The same instruction, with a 32-bit displacement that takes it to the alias. */
static bool write_stub(struct stub *stub, const ucontext_t *context, const struct zone *zone,
                       uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)stub->original;
    const struct shape *shape = &stub->shape;
    size_t length = shape->displacement_at + 4U + shape->immediate_size;
    int64_t displacement = read_signed(code + shape->displacement_at, shape->displacement_size);
    if (shape->evex && shape->displacement_size == 1 && displacement != 0 &&
        !evex_displacement(context, code, shape, address, &displacement))
        return false;
    displacement += zone->to_alias;
    if (shape->rip_relative)
        displacement += (code + shape->length) - (stub->code + length);
    if (length > MAX_INSTRUCTION || !fits_32_bits(displacement))
        return false;

    uint8_t *to = emit(stub->code, code, shape->displacement_at);
    if (shape->displacement_size < 4)
        stub->code[shape->modrm_at] = (stub->code[shape->modrm_at] & 0x3f) | 0x80;
    to = emit(to, &displacement, 4);
    to = emit(to, code + shape->length - shape->immediate_size, shape->immediate_size);
    emit_far_jump(to, stub->original + shape->length);
    return true;
}

/* A gather or a scatter has many addresses, and gets through some of them before it faults. */
static bool has_one_plain_address(const struct shape *shape)
{
    unsigned row = shape->opcode & 0xfcU;
    bool scattered = shape->map == MAP_0F38 && (row == 0x90 || row == 0xa0);
    return shape->has_memory_operand && !shape->has_segment && !shape->has_short_address &&
           !scattered;
}

static bool is_in_stubs_of(const struct zone *zone, uintptr_t address)
{
    return address >= (uintptr_t)zone->stubs && address < (uintptr_t)zone->next_stub;
}

static struct stub *stub_for(const ucontext_t *context, struct zone *zone, uintptr_t address)
{
    uintptr_t pc = CONTEXT_PC(context);
    cache = cache ? cache : map_memory(CACHE_SIZE * sizeof(struct stub *));
    if (!cache)
        return NULL;
    /* Neighbouring instructions share a page of the cache. */
    struct stub **entry = &cache[(pc / 2 + zone->serial * 4099) % CACHE_SIZE];
    if (*entry && (*entry)->original == pc && is_in_stubs_of(zone, (uintptr_t)*entry))
        return *entry;

    struct stub *stub = (struct stub *)zone->next_stub;
    if ((uint8_t *)(stub + 1) > zone->stubs_end)
        return NULL;
    stub->original = pc;
    if (!decode_shape((const uint8_t *)pc, &stub->shape) || !has_one_plain_address(&stub->shape) ||
        !write_stub(stub, context, zone, address))
        return NULL;
    zone->next_stub += sizeof *stub;
    return *entry = stub;
}

bool displace_leave_stub(ucontext_t *context)
{
    for (const struct zone *zone = zones; zone; zone = zone->older) {
        if (!is_in_stubs_of(zone, CONTEXT_PC(context)))
            continue;
        size_t offset = (CONTEXT_PC(context) - (uintptr_t)zone->stubs) % sizeof(struct stub);
        const struct stub *stub = (const struct stub *)(CONTEXT_PC(context) - offset);
        CONTEXT_PC(context) = stub->original + (offset ? stub->shape.length : 0);
        return true;
    }
    return false;
}

/* ---- Rewriting in place ---- */

static bool write_code(uint8_t *at, int32_t value)
{
    uintptr_t page = page_floor((uintptr_t)at);
    if (SYSTEM_CALL(mprotect, page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    /* One store within one cache line, so another thread runs the old instruction or the new. */
    __asm__ volatile("movl %1, %0" : "=m"(*(uint8_t(*)[4])at) : "r"(value));
    SYSTEM_CALL(mprotect, page, PAGE, PROT_READ | PROT_EXEC);
    return true;
}

/* This is what keeps calls through a PLT, and counters, from costing a signal each. */
static void rewrite(const struct stub *stub, const struct zone *zone, bool temporary)
{
    uint8_t *at = (uint8_t *)stub->original + stub->shape.displacement_at;
    int64_t was = read_signed(at, 4);
    for (size_t index = 0; index < rewrite_count; index++)
        if (rewrites[index].displacement == at)
            return;
    if (rewrite_count == MAX_REWRITES || (uintptr_t)at % CACHE_LINE > CACHE_LINE - 4 ||
        !fits_32_bits(was + zone->to_alias) || !write_code(at, (int32_t)(was + zone->to_alias)))
        return;
    rewrites[rewrite_count++] = (struct rewrite){at, (int32_t)was, temporary};
    /* Relaxed: displace_has_temporary_rewrites is only a hint to take the lock. */
    if (temporary)
        __atomic_store_n(&any_temporary, true, __ATOMIC_RELAXED);
}

bool displace_has_temporary_rewrites(void)
{
    return __atomic_load_n(&any_temporary, __ATOMIC_RELAXED);
}

void displace_restore(bool all)
{
    __atomic_store_n(&any_temporary, false, __ATOMIC_RELAXED);
    for (size_t index = rewrite_count; index-- > 0;) {
        if (all || rewrites[index].temporary) {
            write_code(rewrites[index].displacement, rewrites[index].was);
            rewrites[index] = rewrites[--rewrite_count];
        }
    }
}

void displace_clear(void)
{
    displace_restore(true);
    if (cache)
        SYSTEM_CALL(madvise, cache, CACHE_SIZE * sizeof(struct stub *), MADV_DONTNEED);
}

/* ---- Going on ---- */

/* A call from a stub would return there, where no unwinder could follow. */
static bool carry_out_call(ucontext_t *context, const struct stub *stub, uintptr_t alias)
{
    uintptr_t *top = (uintptr_t *)CONTEXT_SP(context) - 1;
    if (alias % sizeof(uintptr_t) != 0 || pages_region_at((uintptr_t)top, NULL))
        return false;
    *top = stub->original + stub->shape.length;
    CONTEXT_SP(context) = (uintptr_t)top;
    CONTEXT_PC(context) = *(const uintptr_t *)alias;
    return true;
}

bool displace(ucontext_t *context, struct zone *zone, uintptr_t address, bool matters)
{
    struct stub *stub = stub_for(context, zone, address);
    if (!stub)
        return false;
    if (stub->shape.rip_relative && ++stub->faults % FAULTS_BEFORE_REWRITE == 0 &&
        !is_agent_code(stub->original))
        rewrite(stub, zone, matters);

    bool is_call = stub->shape.map == PRIMARY_MAP && stub->shape.opcode == 0xff &&
                   (stub->code[stub->shape.modrm_at] >> 3 & 7) == 2;
    if (is_call)
        return carry_out_call(context, stub, address + (uintptr_t)zone->to_alias);
    CONTEXT_PC(context) = (uintptr_t)stub->code;
    return true;
}
