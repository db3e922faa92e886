/* Whether an initializer builds a variable on every path, as a definition does. */
#ifndef ONSET_BINARY_MODEL_PATHS_H
#define ONSET_BINARY_MODEL_PATHS_H

#include "binary/model/binary.h"

/* True if the initializer can return without having touched it: it is then more likely to hold an
 * inlined function that builds something on demand. With `start_only`, only a touch of its first
 * byte counts. This interprets the whole function. */
bool paths_can_avoid(struct binary *binary, const struct variable *variable, bool start_only);

/* Whether the function does nothing outside its own frame, but for a profiler or a stack check. */
bool paths_do_nothing(struct binary *binary, uint64_t entry);

#endif
