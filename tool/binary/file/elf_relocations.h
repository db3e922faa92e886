/* The work of ELF's linker on an object file, and of its loader on a linked one. */
#ifndef ONSET_BINARY_FILE_ELF_RELOCATIONS_H
#define ONSET_BINARY_FILE_ELF_RELOCATIONS_H

#include "binary/file/relocations.h"

bool elf_relocations_read(struct relocations *relocations, GError **error);
/* Links an object file's debug sections. It is costly, so it waits until they are needed. */
void elf_relocations_link_debug_sections(struct relocations *relocations);

#endif
