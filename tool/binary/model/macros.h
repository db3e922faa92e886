/* Shows each variable that an Onset macro made as one variable, under its own name. The symbols
 * are those of runtime/include/onset/detail.h. */
#ifndef ONSET_BINARY_MODEL_MACROS_H
#define ONSET_BINARY_MODEL_MACROS_H

#include "binary/model/binary.h"

void macros_recognize(struct binary *binary);

#endif
