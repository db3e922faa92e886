/* The two tables that translated code reads by itself. The CPU's assembly includes this too. */
#ifndef ONSET_AGENT_OFFSETS_H
#define ONSET_AGENT_OFFSETS_H

/* shadow.h: the lowest address bit that each level tells apart, and the order of the stamps. */
#define SHADOW_SHIFT_0 32
#define SHADOW_SHIFT_1 20
#define SHADOW_SHIFT_2 12
#define SHADOW_SHIFT_3 4
#define STAMP_READ 0
#define STAMP_WRITE 1
#define STAMP_LOOSE 2

/* cache.h: the members of struct block. */
#define BLOCK_SOURCE 0
#define BLOCK_ENTRY 8

#endif
