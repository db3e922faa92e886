/* The slow half of a check: tells the observer which bytes an instruction is about to use. */
#include "code.h"
#include "glue.h"
#include "operands.h"
#include "translate/observer.h"
#include "translate/shadow.h"

void checks_read(struct cpu_state *state, uintptr_t address)
{
    observer_access(state, address, 1, STAMP_READ);
}

void checks_write(struct cpu_state *state, uintptr_t address)
{
    observer_access(state, address, 1, STAMP_WRITE);
}

void checks_loose(struct cpu_state *state, uintptr_t address)
{
    observer_access(state, address, 1, STAMP_LOOSE);
}

/* Near the end of a page, a string function rounds its pointer down before the first load. */
void checks_vector(struct cpu_state *state, uintptr_t address)
{
    enum { VECTOR = 16, PAGE_END = PAGE - 256 };
    bool may_be_rounded = address % VECTOR == 0 && address % PAGE >= PAGE_END;
    observer_access(state, address, 1, may_be_rounded ? STAMP_LOOSE : STAMP_READ);
}

static void check_string(struct cpu_state *state, const struct shape *shape)
{
    enum { MOVS = 0xa4, CMPS = 0xa6, STOS = 0xaa, LODS = 0xac, SCAS = 0xae };
    const uintptr_t *general = state->registers.general;
    unsigned operation = shape->opcode & ~1U;
    size_t element = !(shape->opcode & 1) ? 1
                     : shape->rex & REX_W ? 8
                                          : 4 >> shape->has_short_operand;
    size_t count = shape->selector >= SELECTS_F3 ? general[RCX] : 1;
    /* A comparison may stop at its first element. */
    if (count > 1 && (operation == CMPS || operation == SCAS))
        count = 1;
    if (count == 0)
        return;
    size_t size = count * element;
    size_t below = state->registers.flags & DIRECTION_FLAG ? size - element : 0;
    if (operation != STOS && operation != SCAS)
        observer_access(state, general[RSI] - below, size, STAMP_READ);
    if (operation != LODS)
        observer_access(state, general[RDI] - below, size,
                        operation == MOVS || operation == STOS ? STAMP_WRITE : STAMP_READ);
}

union vector {
    int32_t narrow[16];
    int64_t wide[8];
};

static int64_t lane_of(const union vector *vector, size_t lane, bool is_wide)
{
    return is_wide ? vector->wide[lane] : vector->narrow[lane];
}

static bool is_lane_enabled(const struct shape *shape, size_t lane, bool is_wide)
{
    union vector mask = {0};
    if (shape->encoding == EVEX)
        return glue_read_mask(shape->mask_register) >> lane & 1;
    glue_read_vector(shape->third_register, &mask);
    return lane_of(&mask, lane, is_wide) < 0;
}

static void check_lanes(struct cpu_state *state, const uint8_t *code, const struct shape *shape,
                        uintptr_t base, unsigned kind)
{
    uint8_t sib = code[shape->modrm_at + 1];
    unsigned number = (sib >> 3 & 7U) | (shape->rex & REX_X ? 8 : 0);
    union vector indexes = {0};
    if (shape->encoding == EVEX)
        glue_read_wide_vector(number | (shape->third_register & 16U), &indexes);
    else
        glue_read_vector(number, &indexes);
    bool has_wide_indexes = shape->opcode & 1, has_wide_elements = shape->rex & REX_W;
    size_t lanes = shape->vector_size / (has_wide_indexes || has_wide_elements ? 8U : 4U);
    for (size_t lane = 0; lane < lanes; lane++) {
        uintptr_t index = (uintptr_t)lane_of(&indexes, lane, has_wide_indexes);
        if (is_lane_enabled(shape, lane, has_wide_elements))
            observer_access(state, base + (index << (sib >> 6)), 1, kind);
    }
}

/* `address` is that of the ModRM operand, less an index that is a vector. */
void checks_complex(struct cpu_state *state, uintptr_t address)
{
    const uint8_t *code = code_without_probe(cpu_locate(state));
    struct shape shape;
    if (!decode_shape(code, &shape))
        return;
    bool writes = operand_use(code, &shape) == USES_WRITE;
    bool has_wide_mask = shape.rex & REX_W || (shape.opcode & ~2) == 0x2d;
    if (is_string_instruction(&shape))
        check_string(state, &shape);
    else if (operand_has_lanes(&shape))
        check_lanes(state, code, &shape, address, writes ? STAMP_WRITE : STAMP_READ);
    else if (operand_is_masked(&shape) && is_lane_enabled(&shape, 0, has_wide_mask))
        observer_access(state, address, 1, writes ? STAMP_WRITE : STAMP_READ);
}
