/* The members of an ar archive: GNU, thin or BSD. libelf reads only the first kind. */
#ifndef ONSET_BINARY_ARCHIVE_H
#define ONSET_BINARY_ARCHIVE_H

#include <glib.h>
#include <stdbool.h>

/* `contents` is NULL in a thin archive, where `name` is a path from the archive's folder. */
typedef void member_visitor(const char *name, GBytes *contents, void *context);

bool is_archive(GBytes *contents);
/* Visits the members before any damage, too. */
bool archive_visit(GBytes *archive, member_visitor *visit, void *context, GError **error);

#endif
