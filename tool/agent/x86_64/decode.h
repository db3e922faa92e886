/* The shape of an x86-64 instruction: enough to move it elsewhere. The agent can link no decoder,
   so the tests hold this one against Zydis. */
#ifndef ONSET_AGENT_DECODE_H
#define ONSET_AGENT_DECODE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_INSTRUCTION = 15, PRIMARY_MAP = 0, ESCAPE_MAP = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

struct shape {
    uint8_t length;
    uint8_t map, opcode;
    uint8_t modrm_at; /* 0 if it has no such byte */
    uint8_t displacement_at, displacement_size;
    uint8_t immediate_size; /* the immediate comes last */
    bool has_memory_operand, rip_relative, relative_branch;
    bool has_segment, has_short_address, has_repeat, evex;
};

/* False for what is no instruction, or a privileged or obsolete one. */
bool decode_shape(const uint8_t *code, struct shape *shape);

#endif
