#include "decode.h"

/*
 * What follows each opcode, from the opcode maps in Intel's manual, volume 2, appendix A:
 *
 *   .  nothing       m  ModRM               b  imm8        B  ModRM and imm8
 *   w  imm16         z  imm16 or imm32      Z  ModRM and z v  z, or imm64 under REX.W
 *   e  imm16, imm8   o  an address          j  rel8        J  rel32
 *   t  ModRM, and imm8 for TEST             T  the same with z
 *   p  it is a prefix                       x  not decoded
 */
static const char primary_map[] = "mmmmbzxxmmmmbzxx"
                                  "mmmmbzxxmmmmbzxx"
                                  "mmmmbzpxmmmmbzpx"
                                  "mmmmbzpxmmmmbzpx"
                                  "pppppppppppppppp"
                                  "................"
                                  "xxxmppppzZbB...."
                                  "jjjjjjjjjjjjjjjj"
                                  "BZxBmmmmmmmmmmmm"
                                  "..........x....."
                                  "oooo....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.xxBZe.w..bx."
                                  "mmmmxxx.mmmmmmmm"
                                  "jjjjbbbbJJxj...."
                                  "p.pp..tT......mm";

static const char escape_map[] = "mmmmx.....x.xm.x"
                                 "mmmmmmmmmmmmmmmm"
                                 "xxxxxxxxmmmmmmmm"
                                 "......x.xxxxxxxx"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "BBBBmmm.xxxxmmmm"
                                 "JJJJJJJJJJJJJJJJ"
                                 "mmmmmmmmmmmmmmmm"
                                 "...mBmxx...mBmmm"
                                 "mmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm";

struct decoder {
    const uint8_t *code;
    struct shape *shape;
    uint8_t at;
    bool short_operand, wide;
};

static void read_prefixes(struct decoder *decoder)
{
    struct shape *shape = decoder->shape;
    for (; decoder->at < MAX_INSTRUCTION && primary_map[decoder->code[decoder->at]] == 'p';
         decoder->at++) {
        uint8_t prefix = decoder->code[decoder->at];
        decoder->wide = (prefix & 0xf8) == 0x48; /* a REX counts only if it comes last */
        decoder->short_operand |= prefix == 0x66;
        shape->has_short_address |= prefix == 0x67;
        shape->has_segment |= prefix == 0x64 || prefix == 0x65;
        shape->has_repeat |= prefix == 0xf2 || prefix == 0xf3;
    }
}

static char read_vector_opcode(struct decoder *decoder, uint8_t first)
{
    struct shape *shape = decoder->shape;
    shape->evex = first == 0x62;
    shape->map = first == 0xc5 ? ESCAPE_MAP : decoder->code[decoder->at] & 7;
    decoder->at = (uint8_t)(decoder->at + (first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3));
    shape->opcode = decoder->code[decoder->at++];
    if (shape->map == ESCAPE_MAP && shape->opcode == 0x77)
        return '.';
    if (shape->map == MAP_0F3A || (shape->map == ESCAPE_MAP && escape_map[shape->opcode] == 'B'))
        return 'B';
    return shape->map == 0 || shape->map == 4 || shape->map == 7 ? 'x' : 'm';
}

/* Returns its letter. */
static char read_opcode(struct decoder *decoder)
{
    struct shape *shape = decoder->shape;
    uint8_t first = shape->opcode = decoder->code[decoder->at++];
    if (first == 0xc4 || first == 0xc5 || first == 0x62)
        return read_vector_opcode(decoder, first);
    if (first == 0x8f && decoder->code[decoder->at] & 0x38)
        return 'x'; /* AMD's XOP */
    if (first != 0x0f)
        return primary_map[first];

    uint8_t second = shape->opcode = decoder->code[decoder->at++];
    shape->map = second == 0x38 ? MAP_0F38 : second == 0x3a ? MAP_0F3A : ESCAPE_MAP;
    if (shape->map == ESCAPE_MAP)
        return escape_map[second];
    shape->opcode = decoder->code[decoder->at++];
    return shape->map == MAP_0F3A ? 'B' : 'm';
}

static void read_modrm(struct decoder *decoder)
{
    struct shape *shape = decoder->shape;
    shape->modrm_at = decoder->at;
    uint8_t modrm = decoder->code[decoder->at++];
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7U;
    if (mode == 3)
        return;
    shape->has_memory_operand = true;
    shape->rip_relative = mode == 0 && base == 5;
    if (base == 4)
        base = decoder->code[decoder->at++] & 7U;
    shape->displacement_at = decoder->at;
    shape->displacement_size = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    decoder->at = (uint8_t)(decoder->at + shape->displacement_size);
}

static uint8_t immediate_size(const struct decoder *decoder, char letter)
{
    const struct shape *shape = decoder->shape;
    uint8_t full = decoder->short_operand && !decoder->wide ? 2 : 4;
    bool is_test = shape->modrm_at && (decoder->code[shape->modrm_at] & 0x30) == 0;
    switch (letter) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return decoder->wide ? 8 : full;
    case 'o':
        return shape->has_short_address ? 4 : 8;
    case 't':
        return is_test;
    case 'T':
        return is_test ? full : 0;
    default:
        return 0;
    }
}

bool decode_shape(const uint8_t *code, struct shape *shape)
{
    *shape = (struct shape){0};
    struct decoder decoder = {.code = code, .shape = shape};
    read_prefixes(&decoder);
    char letter = read_opcode(&decoder);
    if (letter == 'x' || letter == 'p')
        return false;
    if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 't' || letter == 'T')
        read_modrm(&decoder);
    bool is_xbegin = letter == 'Z' && shape->opcode == 0xc7 && code[shape->modrm_at] == 0xf8;
    shape->relative_branch = letter == 'j' || letter == 'J' || is_xbegin;
    shape->immediate_size = immediate_size(&decoder, letter);
    shape->length = (uint8_t)(decoder.at + shape->immediate_size);
    return shape->length <= MAX_INSTRUCTION;
}
