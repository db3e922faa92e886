#ifndef ONSET_ANALYSIS_TEXT_H
#define ONSET_ANALYSIS_TEXT_H

#include <stdbool.h>

/* Bytes as text that is safe in a terminal, JSON or a baseline: each byte of a control character
 * or of invalid UTF-8, and each one in `special`, becomes \xNN. Free the result. */
char *text_escape(const char *bytes, const char *special);

/* `prefixes` ends with NULL. */
bool has_any_prefix(const char *text, const char *const *prefixes);

#endif
