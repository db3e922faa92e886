/* What DWARF adds to a generated initializer: variables that it constructs without writing to them,
 * and the order of the source. */
#ifndef ONSET_BINARY_MODEL_SOURCE_H
#define ONSET_BINARY_MODEL_SOURCE_H

#include "binary/model/activity.h"

void source_refine(struct binary *binary, struct routine *routine, const struct activity *activity);

#endif
