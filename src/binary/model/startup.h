/* Decides which variables each initializer constructs, and which it merely uses. */
#ifndef ONSET_BINARY_MODEL_STARTUP_H
#define ONSET_BINARY_MODEL_STARTUP_H

#include "binary/dwarf/statements.h"
#include "binary/model/activity.h"

void startup_find(struct binary *binary);

/* For one initializer of an x86-64 outline. It may get a variable that another, were that read too,
 * would have the better claim to. */
void startup_review(struct binary *binary, struct routine *routine);

/* Whether the lines of the touch, in a generated function, are those of its variable's definition.
 */
enum verdict startup_ask_debug_info(struct binary *binary, const struct touch *touch);

#endif
