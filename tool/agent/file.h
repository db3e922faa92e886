/* The parts of a module that are not loaded: its sections and its full symbol table. */
#ifndef ONSET_AGENT_FILE_H
#define ONSET_AGENT_FILE_H

#include "system.h"

#include <elf.h>

struct file {
    const char *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
};

/* On failure the file is empty. Close it either way. */
struct file file_open(const char *path);
void file_close(const struct file *file);

/* NULL if there is none. */
const Elf64_Shdr *file_section(const struct file *file, const char *name);

/* Calls `visit` for each function that it defines. False if it is stripped. */
bool file_each_function(const struct file *file,
                        void (*visit)(const char *name, uintptr_t address, void *context),
                        void *context);

#endif
