/* The calls that were inlined around an instruction. */
#ifndef ONSET_BINARY_DWARF_INLINING_H
#define ONSET_BINARY_DWARF_INLINING_H

#include "binary/dwarf/debug_info.h"

struct inlined_call {
    char *function; /* demangled and qualified, as far as DWARF tells */
    struct location from;
};

/* Of struct inlined_call, innermost first. Free it. Sets *line to the instruction's own. */
GArray *inlining_at(struct debug_info *debug, uint64_t address, struct location *line);

#endif
