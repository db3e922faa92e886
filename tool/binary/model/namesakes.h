/* Finds the variable that a guard or a temporary belongs to, by the name inside its symbol.
 *
 * Static variables in different object files may share a name, so the file is part of the key.
 * Under LTO they share an object file too. Such namesakes take turns, which pairs them with guards
 * that were laid out in the same order. */
#ifndef ONSET_BINARY_MODEL_NAMESAKES_H
#define ONSET_BINARY_MODEL_NAMESAKES_H

#include "binary/model/binary.h"

struct namesakes;

/* No more than `most` variables may be added. */
struct namesakes *namesakes_new(size_t most);
void namesakes_free(struct namesakes *namesakes);

/* `file` is as in struct symbol. */
void namesakes_add(struct namesakes *namesakes, const char *file, struct variable *variable);

/* The variable whose turn it is, in this file or else in none; NULL if there is no such variable.
 * `stem` is what name_as_mangled makes of its symbol. */
struct variable *namesakes_next(struct namesakes *namesakes, const char *file, const char *stem);

#endif
