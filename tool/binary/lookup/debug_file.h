/* Separate debug files, found as GDB finds them: by build ID, then by .gnu_debuglink. */
#ifndef ONSET_BINARY_LOOKUP_DEBUG_FILE_H
#define ONSET_BINARY_LOOKUP_DEBUG_FILE_H

#include "binary/file/image.h"

/* In hexadecimal, or NULL. Free the result. */
char *debug_file_build_id(const struct image *image);

/* Returns only a file from the same build as `image`, which is at `path`, and sets *found. */
struct image *debug_file_find(const struct image *image, const char *path,
                              const char *const *directories, char **found);

/* The user's directories, if any, then the system's, then NULL. Free the array. */
GPtrArray *debug_file_directories(char *const *chosen);

#endif
