#ifndef ONSET_BASE_ERROR_H
#define ONSET_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets *error to the message and yields false. Callers show messages and never branch on codes. */
#define fail(error, ...) \
    (g_set_error(error, g_quark_from_static_string("onset"), 0, __VA_ARGS__), false)

#endif
