/* Decides which variables each initializer constructs, and which it merely uses. */
#ifndef ONSET_BINARY_STARTUP_H
#define ONSET_BINARY_STARTUP_H

#include "binary/binary.h"

void startup_find(struct binary *binary);

#endif
