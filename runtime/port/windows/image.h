/* The headers of a PE file, on disk or loaded. */
#ifndef ONSET_IMAGE_H
#define ONSET_IMAGE_H

#include "symbols.h"

struct __attribute__((packed)) file_header {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t time, symbols, symbol_count;
    uint16_t optional_size, flags;
};

/* It follows the file header. This much of it is alike in 32-bit and 64-bit files. */
struct __attribute__((packed)) optional_header {
    char unused[56];
    uint32_t image_size;
};

/* NULL if the file is too short. */
static inline const struct file_header *header_of(struct onset_file file)
{
    enum { HEADER_POINTER = 0x3c };
    const uint32_t *offset = onset_file_slice(file, HEADER_POINTER, sizeof *offset);
    return offset ? onset_file_slice(file, *offset, sizeof(struct file_header)) : NULL;
}

static inline const struct file_header *header_of_module(const char *base)
{
    return header_of((struct onset_file){base, SIZE_MAX});
}

static inline bool module_holds(const char *base, const void *address)
{
    const struct optional_header *optional = (const void *)(header_of_module(base) + 1);
    return (uintptr_t)address - (uintptr_t)base < optional->image_size;
}

#endif
