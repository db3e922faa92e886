/* Variables under Microsoft's C++ ABI, whose guards are named after a function, not a variable. */
#ifndef ONSET_BINARY_MODEL_MSVC_STATICS_H
#define ONSET_BINARY_MODEL_MSVC_STATICS_H

#include "binary/model/binary.h"

/* Tells each ??__E and ??__F function its variable. Call it before any code is examined. */
void msvc_subjects_find(struct binary *binary);

/* Pairs function-local statics with their guards. */
void msvc_statics_find(struct binary *binary);

#endif
