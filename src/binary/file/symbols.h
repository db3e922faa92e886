/* A file's functions and data objects, by address. */
#ifndef ONSET_BINARY_FILE_SYMBOLS_H
#define ONSET_BINARY_FILE_SYMBOLS_H

#include "binary/file/image.h"

struct symbol {
    struct range range;
    const char *name;
    const char *file; /* the STT_FILE above a local symbol, or NULL; one pointer per object file */
    bool local;       /* bound locally, and not merely hidden */
    bool weak;
};

/* An ELF symbol table, by index. */
struct symbol_table {
    const struct image *image;
    Elf_Data *entries, *extended_indexes;
    const char *strings;
    size_t count, strings_size;
};

struct symbols {
    GArray *functions, *objects; /* of struct symbol, by address; the best alias comes last */
    bool complete;               /* false if only exported or global symbols are left */
    const char *only_file;       /* the STT_FILE, if there is just one */
    size_t file_count;           /* of STT_FILE symbols */
    bool has_cxx;
    bool has_guard_calls; /* __cxa_guard_acquire is defined or imported */
};

/* The table that relocations refer to; empty if there is none. */
bool symbol_table_for_relocations(struct symbol_table *table, const struct image *image,
                                  GError **error);
/* The address of a definition or of an import; 0 for a bad index. */
uint64_t symbol_table_address(const struct symbol_table *table, size_t index);
/* The name of the import at `address`, or NULL. */
const char *symbol_table_import(const struct symbol_table *table, uint64_t address);

/* Reads the full table of `image`, or else its dynamic one. */
bool symbols_read(struct symbols *symbols, const struct image *image, GError **error);
void symbols_clear(struct symbols *symbols);
/* The symbol of a sorted array that covers `address`, or NULL. */
const struct symbol *symbol_at(const GArray *sorted, uint64_t address);

#endif
