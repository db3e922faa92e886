/* Variables and their guards, as far as symbols and sections describe them. */
#ifndef ONSET_BINARY_VARIABLES_H
#define ONSET_BINARY_VARIABLES_H

#include "binary/binary.h"

void variables_read(struct binary *binary);

/* Whether only an initializer's code can tell if it is initialized at start-up. */
static inline bool variable_may_start_up(const struct variable *variable)
{
    return variable->scope != SCOPE_FUNCTION && !variable->thread_local && !variable->macro;
}

/* Adds a variable whose initialization remains, although the optimizer has removed its storage. */
struct variable *variables_add_removed(struct binary *binary, const char *name, enum scope scope);

#endif
