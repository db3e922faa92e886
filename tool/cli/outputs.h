/* Finds out before long work that its results could not be written, or would replace something.
 * Any path may be NULL. */
#ifndef ONSET_CLI_OUTPUTS_H
#define ONSET_CLI_OUTPUTS_H

#include <glib.h>
#include <stdbool.h>

bool is_stdout(const char *path);

/* Fails if one cannot be written, or two are the same file. */
bool outputs_check(const char *const *paths, size_t count, GError **error);

/* Fails if one is the file `input`, under any name. `role` ends the message, after "which is". */
bool outputs_spare(const char *const *paths, size_t count, const char *input, const char *role,
                   GError **error);

#endif
