/* The agent's decoder against Zydis. It may decline an instruction, but must never misread one. */
#include "agent/x86_64/decode.h"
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
    size_t agreed, declined;
};

static struct tally new_tally(void)
{
    struct tally tally = {0};
    ZydisDecoderInit(&tally.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return tally;
}

static const char *difference(const struct shape *ours, const ZydisDecodedInstruction *theirs)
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

/* Returns how far to go on. */
static size_t compare(struct tally *tally, const uint8_t code[ROOM])
{
    ZydisDecodedInstruction theirs;
    struct shape ours;
    bool decoded = decode_shape(code, &ours);
    /* The Xeon Phi coprocessor has instructions that no x86-64 does. */
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&tally->zydis, NULL, code, ROOM, &theirs)) ||
        theirs.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
        (theirs.meta.isa_ext >= ZYDIS_ISA_EXT_KNC && theirs.meta.isa_ext <= ZYDIS_ISA_EXT_KNCV))
        return 1;
    const char *wrong = decoded ? difference(&ours, &theirs) : NULL;
    if (wrong) {
        for (size_t i = 0; i < theirs.length; i++)
            print_error("%02x ", code[i]);
        fail_msg("%s: wrong %s", ZydisMnemonicGetString(theirs.mnemonic), wrong);
    }
    ++*(decoded ? &tally->agreed : &tally->declined);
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

/* The C library's string functions bring SSE, AVX and AVX-512. */
static void agrees_on_the_libraries_of_this_test(void **state)
{
    (void)state;
    struct tally tally = new_tally();
    dl_iterate_phdr(compare_library, &tally);
    print_message("%zu agreed, %zu declined\n", tally.agreed, tally.declined);
    assert_true(tally.agreed > 300000);
    assert_true(tally.declined < tally.agreed / 10000);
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
    print_message("%zu agreed, %zu declined\n", tally.agreed, tally.declined);
    assert_true(tally.agreed > RANDOM_CASES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_on_the_libraries_of_this_test),
        cmocka_unit_test(agrees_on_random_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
