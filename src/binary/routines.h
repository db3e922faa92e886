/* The tables of initializers and finalizers, in the order in which glibc runs them. */
#ifndef ONSET_BINARY_ROUTINES_H
#define ONSET_BINARY_ROUTINES_H

#include "binary/binary.h"

bool routines_read(struct binary *binary, GError **error);
void routine_free(void *pointer);

#endif
