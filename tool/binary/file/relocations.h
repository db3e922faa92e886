/* What pointers hold once the linker and the loader have done their work.
 *
 * An object file is linked in place, against a GOT that exists only as slots, so that its code
 * and debug information read like those of any other file. */
#ifndef ONSET_BINARY_FILE_RELOCATIONS_H
#define ONSET_BINARY_FILE_RELOCATIONS_H

#include "binary/file/elf_symbols.h"

/* A pointer in the GOT or in a table of initializers. For a thread-local variable it holds what
 * code makes of it: __tls_get_addr's result, or an offset from the thread pointer. */
struct slot {
    uint64_t address, value;
};

struct relocations {
    const struct image *image;
    struct symbol_table table; /* empty for PE */
    GArray *slots;             /* of struct slot, by address */
    GArray *copies;        /* of uint64_t, sorted: variables that are copied in from a library */
    GArray *data_pointers; /* of uint64_t, sorted: what the loader fills in .data */
};

bool relocations_read(struct relocations *relocations, const struct image *image, GError **error);
void relocations_clear(struct relocations *relocations);
/* For the reader of each format, which sorts the slots at the end. */
void relocations_add_slot(struct relocations *relocations, uint64_t address, uint64_t value);

const struct slot *relocations_slot(const struct relocations *relocations, uint64_t address);
/* The pointer at `address` in the GOT or in a table of initializers. */
uint64_t relocations_pointer(const struct relocations *relocations, uint64_t address);
/* Whether the range holds anything but zeroes once it is loaded. */
bool relocations_has_value(const struct relocations *relocations, struct range range);
/* The name of the import at `address`, or NULL. */
const char *relocations_import(const struct relocations *relocations, uint64_t address);
bool relocations_is_copy(const struct relocations *relocations, uint64_t address);

#endif
