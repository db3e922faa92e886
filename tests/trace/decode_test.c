/* The agent's decoder against Zydis. It may decline an instruction, but must never misread one. */
#include "agent/x86_64/operands.h"
#include "binary/file/image.h"

#include <Zydis/Zydis.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { ROOM = 2 * MAX_INSTRUCTION, RANDOM_CASES = 3000000, SEED = 20240229 };

struct tally {
    ZydisDecoder zydis;
    size_t agreed, declined, wrong;
    size_t scaled, unscaled; /* EVEX displacements of one byte, by whether their scale is known */
};

static struct tally new_tally(void)
{
    struct tally tally = {0};
    ZydisDecoderInit(&tally.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return tally;
}

static const char *layout_difference(const struct shape *ours,
                                     const ZydisDecodedInstruction *theirs)
{
    bool has_modrm = theirs->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    bool in_memory = has_modrm && theirs->raw.modrm.mod != 3;
    unsigned displacement_size = has_modrm ? theirs->raw.disp.size / 8U : 0;
    if (ours->length != theirs->length)
        return "length";
    if (ours->modrm_at != (has_modrm ? theirs->raw.modrm.offset : 0))
        return "position of ModRM";
    if (ours->has_memory_operand != in_memory)
        return "memory operand";
    if (ours->displacement_size != displacement_size ||
        (displacement_size && ours->displacement_at != theirs->raw.disp.offset))
        return "displacement";
    if (ours->rip_relative !=
        (in_memory && theirs->raw.modrm.mod == 0 && theirs->raw.modrm.rm == 5))
        return "RIP-relative";
    return ours->relative_branch != theirs->raw.imm[0].is_relative ? "relative branch" : NULL;
}

static bool is_vector(ZydisRegister name)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
           class == ZYDIS_REGCLASS_ZMM;
}

static bool has_prefix(const ZydisDecodedInstruction *theirs, uint8_t value)
{
    for (size_t i = 0; i < theirs->raw.prefix_count; i++)
        if (theirs->raw.prefixes[i].value == value)
            return true;
    return false;
}

/* The fields that only the vector prefixes have, and those that they hold in place of others. */
static struct shape vector_fields(const ZydisDecodedInstruction *theirs)
{
    if (theirs->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
        const __auto_type vex = theirs->raw.vex;
        return (struct shape){
            .encoding = vex.size == 2 ? VEX_SHORT : VEX,
            .selector = vex.pp,
            .rex = (uint8_t)(vex.W * REX_W | !vex.R * REX_R | !vex.X * REX_X | !vex.B * REX_B),
            .rex_at = vex.size == 2 ? 0 : vex.offset + 2,
            .third_register = vex.vvvv ^ 0xf,
            .vector_size = (uint8_t)(16 << vex.L)};
    }
    const __auto_type evex = theirs->raw.evex;
    return (struct shape){
        .encoding = EVEX,
        .selector = evex.pp,
        .rex = (uint8_t)(evex.W * REX_W | !evex.R * REX_R | !evex.X * REX_X | !evex.B * REX_B),
        .rex_at = evex.offset + 2,
        .third_register = (uint8_t)((evex.V2 << 4 | evex.vvvv) ^ 0x1f),
        .vector_size = (uint8_t)(16 << (evex.L2 << 1 | evex.L)),
        .mask_register = evex.aaa,
        .broadcasts = evex.b};
}

static struct shape legacy_fields(const ZydisDecodedInstruction *theirs)
{
    const __auto_type rex = theirs->raw.rex;
    struct shape shape = {.selector = has_prefix(theirs, 0x66) ? SELECTS_66 : SELECTS_NONE};
    for (size_t i = 0; i < theirs->raw.prefix_count; i++) {
        uint8_t value = theirs->raw.prefixes[i].value;
        if (value == 0xf2 || value == 0xf3)
            shape.selector = value == 0xf2 ? SELECTS_F2 : SELECTS_F3;
    }
    if (theirs->attributes & ZYDIS_ATTRIB_HAS_REX) {
        shape.rex = (uint8_t)(rex.W * REX_W | rex.R * REX_R | rex.X * REX_X | rex.B * REX_B);
        shape.rex_at = rex.offset + 1;
    }
    return shape;
}

static const char *field_difference(const struct shape *ours, const ZydisDecodedInstruction *theirs)
{
    struct shape expected = theirs->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY
                                ? legacy_fields(theirs)
                                : vector_fields(theirs);
    if (ours->encoding != expected.encoding || ours->map != theirs->opcode_map ||
        ours->opcode != theirs->opcode || ours->selector != expected.selector)
        return "opcode";
    if (ours->rex != expected.rex || ours->rex_at != expected.rex_at)
        return "REX";
    if (ours->third_register != expected.third_register ||
        ours->vector_size != expected.vector_size ||
        ours->mask_register != expected.mask_register || ours->broadcasts != expected.broadcasts)
        return "vector prefix";
    if (ours->has_short_operand != has_prefix(theirs, 0x66) ||
        ours->has_short_address != has_prefix(theirs, 0x67))
        return "size prefix";
    /* Zydis takes the address of MOV A0 to A3 for a displacement. */
    unsigned bits = theirs->raw.imm[0].size + theirs->raw.imm[1].size +
                    (ours->modrm_at ? 0U : theirs->raw.disp.size);
    return ours->immediate_size != bits / 8 ? "size of the immediate" : NULL;
}

static enum branch expected_branch(const ZydisDecodedInstruction *theirs)
{
    bool is_direct = theirs->raw.imm[0].is_relative;
    if (theirs->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return BRANCH_OTHER;
    switch (theirs->mnemonic) {
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
        return BRANCH_TRAP;
    case ZYDIS_MNEMONIC_SYSCALL:
        return BRANCH_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
        return BRANCH_POP_FLAGS;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? BRANCH_JUMP : BRANCH_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? BRANCH_CALL : BRANCH_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
        return BRANCH_RETURN;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return BRANCH_LOOP;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return BRANCH_OTHER;
    default:
        return is_direct ? BRANCH_CONDITIONAL : BRANCH_NONE;
    }
}

static const char *branch_difference(const uint8_t *code, const struct shape *ours,
                                     const ZydisDecodedInstruction *theirs)
{
    enum { PC = 0x10000000 };
    enum branch expected = expected_branch(theirs), branch = branch_of(code, ours);
    /* Processors disagree on 16-bit branches, and the glue takes SYSCALL and POPF to be bare. */
    bool is_odd = expected >= BRANCH_JUMP
                      ? has_prefix(theirs, 0x66) && !theirs->raw.rex.W
                      : expected >= BRANCH_SYSTEM_CALL && theirs->raw.prefix_count > 0;
    if (branch != (is_odd ? BRANCH_OTHER : expected))
        return "kind of branch";
    bool has_target = ours->relative_branch && branch != BRANCH_OTHER;
    uintptr_t target = PC + theirs->length + theirs->raw.imm[0].value.u;
    return has_target && branch_target(PC, code, ours) != target ? "target" : NULL;
}

/* These name an address, but neither read nor change the bytes at it. */
static bool only_hints(const ZydisDecodedInstruction *theirs)
{
    const char *name = ZydisMnemonicGetString(theirs->mnemonic);
    return theirs->meta.category == ZYDIS_CATEGORY_WIDENOP ||
           theirs->meta.category == ZYDIS_CATEGORY_MPX || strstr(name, "prefetch") ||
           strstr(name, "gatherpf") || strstr(name, "scatterpf") || g_str_has_prefix(name, "cl") ||
           g_str_has_prefix(name, "ud");
}

static const char *use_difference(enum memory_use use, const ZydisDecodedInstruction *theirs,
                                  const ZydisDecodedOperand *memory, bool has_vectors)
{
    if (!memory || memory->mem.type == ZYDIS_MEMOP_TYPE_AGEN || only_hints(theirs))
        return use != USES_NOTHING ? "use, where there is none" : NULL;
    if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        return use != USES_WRITE ? "use, for a write" : NULL;
    if (use == USES_VECTOR_READ)
        return has_vectors ? NULL : "use, for a read with no vector";
    /* A vector read may stray past the end of a string, so it must not count as an exact one. */
    bool is_wide = has_vectors && memory->size >= 128;
    return use != USES_READ || is_wide ? "use, for a read" : NULL;
}

static const char *operand_difference(struct tally *tally, const uint8_t *code,
                                      const struct shape *ours,
                                      const ZydisDecodedInstruction *theirs,
                                      const ZydisDecodedOperand *operands)
{
    const ZydisDecodedOperand *memory = NULL;
    bool has_vectors = theirs->meta.category == ZYDIS_CATEGORY_CONVERT ||
                       theirs->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    for (const ZydisDecodedOperand *at = operands; at < operands + theirs->operand_count; at++) {
        if (at->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            at->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            memory = at;
        if (at->type == ZYDIS_OPERAND_TYPE_REGISTER)
            has_vectors |= is_vector(at->reg.value) ||
                           ZydisRegisterGetClass(at->reg.value) == ZYDIS_REGCLASS_MMX;
    }
    if (is_string_instruction(ours) != (theirs->meta.category == ZYDIS_CATEGORY_STRINGOP))
        return "string instruction";
    const char *wrong = use_difference(operand_use(code, ours), theirs, memory, has_vectors);
    if (wrong || operand_use(code, ours) == USES_NOTHING || !memory)
        return wrong;

    if (ours->segment != (memory->mem.segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
                          : memory->mem.segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                                     : 0))
        return "segment";
    if (operand_has_lanes(ours) != (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB))
        return "lanes";
    bool is_masked = theirs->avx.mask.reg > ZYDIS_REGISTER_K0 ||
                     strstr(ZydisMnemonicGetString(theirs->mnemonic), "maskmov");
    if (operand_is_masked(ours) != is_masked)
        return "mask";
    if (ours->displacement_size != 1)
        return NULL;
    int64_t scale = operand_scale(ours), bare = read_signed(code + ours->displacement_at, 1);
    if (ours->encoding == EVEX)
        ++*(scale ? &tally->scaled : &tally->unscaled);
    bool is_excused = scale == 0 && ours->encoding == EVEX;
    return !is_excused && bare * scale != memory->mem.disp.value ? "scale" : NULL;
}

static const char *difference(struct tally *tally, const uint8_t *code, const struct shape *ours,
                              const ZydisDecodedInstruction *theirs,
                              const ZydisDecodedOperand *operands)
{
    const char *wrong = layout_difference(ours, theirs);
    wrong = wrong ? wrong : field_difference(ours, theirs);
    wrong = wrong ? wrong : branch_difference(code, ours, theirs);
    /* These only fault: the kernel's instructions, and those for a shadow stack, since a thread
     * that has one is never translated. */
    if (wrong || theirs->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
        theirs->meta.isa_ext == ZYDIS_ISA_EXT_CET)
        return wrong;
    return operand_difference(tally, code, ours, theirs, operands);
}

/* Once for each mnemonic, so that one run names them all. */
static void complain(const uint8_t *code, const ZydisDecodedInstruction *theirs, const char *wrong)
{
    static bool is_named[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (is_named[theirs->mnemonic])
        return;
    is_named[theirs->mnemonic] = true;
    print_message("%s: wrong %s:", ZydisMnemonicGetString(theirs->mnemonic), wrong);
    for (size_t i = 0; i < theirs->length; i++)
        print_message(" %02x", code[i]);
    print_message("\n");
}

/* Returns how far to go on. */
static size_t compare(struct tally *tally, const uint8_t code[ROOM])
{
    ZydisDecodedInstruction theirs;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct shape ours;
    bool decoded = decode_shape(code, &ours);
    /* The Xeon Phi coprocessor has instructions that no x86-64 does. */
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&tally->zydis, code, ROOM, &theirs, operands)) ||
        theirs.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
        (theirs.meta.isa_ext >= ZYDIS_ISA_EXT_KNC && theirs.meta.isa_ext <= ZYDIS_ISA_EXT_KNCV))
        return 1;
    const char *wrong = decoded ? difference(tally, code, &ours, &theirs, operands) : NULL;
    if (wrong)
        complain(code, &theirs, wrong);
    ++*(wrong ? &tally->wrong : decoded ? &tally->agreed : &tally->declined);
    return theirs.length;
}

static int compare_library(struct dl_phdr_info *library, size_t size, void *tally)
{
    (void)size;
    g_autoptr(GBytes) contents = map_file(library->dlpi_name, NULL);
    struct image *image = contents ? image_open(contents, true, NULL) : NULL;
    const struct section *text = image ? image_section_named(image, ".text") : NULL;
    for (size_t at = 0; text && at + ROOM <= text->range.size;)
        at += compare(tally, text->bytes + at);
    image_free(image);
    return 0;
}

static void assert_none_wrong(const struct tally *tally)
{
    print_message("%zu agreed, %zu declined; %zu scales known, %zu unknown\n", tally->agreed,
                  tally->declined, tally->scaled, tally->unscaled);
    assert_int_equal(tally->wrong, 0);
}

/* The C library's string functions bring SSE, AVX and AVX-512. */
static void agrees_on_the_libraries_of_this_test(void **state)
{
    (void)state;
    struct tally tally = new_tally();
    dl_iterate_phdr(compare_library, &tally);
    assert_none_wrong(&tally);
    assert_true(tally.agreed > 300000);
    assert_true(tally.declined < tally.agreed / 10000);
    assert_true(tally.scaled > 100 && tally.unscaled < tally.scaled / 100);
}

static void agrees_on_random_bytes(void **state)
{
    (void)state;
    /* Evenly random bytes would seldom get past the first opcode map. */
    static const uint8_t leaders[] = {0x0f, 0x0f, 0x38, 0x3a, 0x48, 0x41, 0x62, 0x64,
                                      0x66, 0x67, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3};
    struct tally tally = new_tally();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < RANDOM_CASES; i++) {
        uint8_t code[ROOM] = {0};
        for (int at = 0, led = i % 4; at < MAX_INSTRUCTION; at++) {
            uint32_t number = g_rand_int(random);
            code[at] = at < led ? leaders[number % sizeof leaders] : (uint8_t)number;
        }
        compare(&tally, code);
    }
    assert_none_wrong(&tally);
    assert_true(tally.agreed > RANDOM_CASES / 2);
}

/* Random bytes seldom make a valid vector instruction, so this tries each opcode of each map with
 * each selector, width, length and kind of mask, on the operand 1(%rax,%rcx). */
static void agrees_on_every_vector_opcode(void **state)
{
    (void)state;
    struct tally tally = new_tally();
    for (unsigned bits = 0; bits < 1U << 21; bits++) {
        uint8_t opcode = bits & 0xff, map = bits >> 8 & 7;
        uint8_t modrm = (uint8_t)(0x44 | (bits >> 11 & 7) << 3);
        uint8_t choice = (uint8_t)(0x78 | (bits >> 14 & 3) | (bits >> 16 & 1) << 7);
        uint8_t length = bits >> 17 & 3, mask = bits >> 19 & 1, broadcast = bits >> 20 & 1;
        uint8_t last = (uint8_t)(length << 5 | broadcast << 4 | 8 | mask);
        compare(&tally,
                (uint8_t[ROOM]){0x62, 0xf0 | map, choice | 4, last, opcode, modrm, 0x08, 1});
        if (length < 2 && !mask && !broadcast)
            compare(&tally, (uint8_t[ROOM]){0xc4, 0xe0 | map, (uint8_t)(choice | length << 2),
                                            opcode, modrm, 0x08, 1});
    }
    assert_none_wrong(&tally);
    assert_true(tally.scaled > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_on_the_libraries_of_this_test),
        cmocka_unit_test(agrees_on_random_bytes),
        cmocka_unit_test(agrees_on_every_vector_opcode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
