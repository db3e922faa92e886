/* Variables and their guards, as far as symbols and sections describe them. */
#ifndef ONSET_BINARY_VARIABLES_H
#define ONSET_BINARY_VARIABLES_H

#include "binary/binary.h"

void variables_read(struct binary *binary);

/* Adds a variable whose initialization remains, although the optimizer has removed its storage. */
struct variable *variables_add_removed(struct binary *binary, const char *name, enum scope scope);

#endif
