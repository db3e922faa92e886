/* The libraries that glibc's loader would load for a file, found without running it (ld.so(8)). */
#ifndef ONSET_BINARY_LOADER_H
#define ONSET_BINARY_LOADER_H

#include <glib.h>

/* Returns their paths, in the order in which their initializers would run. For each that is not
 * found, a message is added to `problems`. */
GPtrArray *loader_dependencies(const char *path, GPtrArray *problems);

#endif
