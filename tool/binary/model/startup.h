/* Decides which variables each initializer constructs, and which it merely uses. */
#ifndef ONSET_BINARY_MODEL_STARTUP_H
#define ONSET_BINARY_MODEL_STARTUP_H

#include "binary/model/binary.h"

void startup_find(struct binary *binary);

/* For one initializer of an x86-64 outline. It may get a variable that another, were that read too,
 * would have the better claim to. */
void startup_review(struct binary *binary, struct routine *routine);

#endif
