/* The module and the symbol at an address, found without the heap or the loader's main lock. */
#ifndef ONSET_SYMBOLS_H
#define ONSET_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct onset_place {
    const char *module;
    uintptr_t offset;  /* as nm and addr2line count */
    char symbol[1024]; /* empty if there is none, or it is too long */
};

/* False if the address is in no module. */
bool onset_find_place(const void *address, struct onset_place *place);

#endif
