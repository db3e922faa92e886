#include "file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const void *slice(const struct file *file, size_t offset, size_t size)
{
    return offset <= file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

struct file file_open(const char *path)
{
    struct file file = {0};
    long descriptor = SYSTEM_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file;
    long size = SYSTEM_CALL(lseek, descriptor, 0, SEEK_END);
    long bytes = SYSTEM_CALL(mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor);
    SYSTEM_CALL(close, descriptor);
    if (is_error(bytes))
        return file;

    file = (struct file){.bytes = (const char *)bytes, .size = (size_t)size};
    const Elf64_Ehdr *header = slice(&file, 0, sizeof *header);
    if (header && header->e_shstrndx < header->e_shnum)
        file.sections = slice(&file, header->e_shoff, header->e_shnum * sizeof *file.sections);
    file.section_count = file.sections ? header->e_shnum : 0;
    return file;
}

void file_close(const struct file *file)
{
    if (file->bytes)
        SYSTEM_CALL(munmap, file->bytes, file->size);
}

/* "" if the file does not hold it. */
static const char *string_at(const struct file *file, size_t section, size_t offset)
{
    if (section >= file->section_count)
        return "";
    const Elf64_Shdr *table = &file->sections[section];
    const char *strings = slice(file, table->sh_offset, table->sh_size);
    return strings && offset < table->sh_size && !strings[table->sh_size - 1] ? strings + offset
                                                                              : "";
}

const Elf64_Shdr *file_section(const struct file *file, const char *name)
{
    for (size_t index = 0; index < file->section_count; index++) {
        size_t names = ((const Elf64_Ehdr *)file->bytes)->e_shstrndx;
        if (is_equal(string_at(file, names, file->sections[index].sh_name), name))
            return &file->sections[index];
    }
    return NULL;
}

bool file_each_function(const struct file *file,
                        void (*visit)(const char *name, uintptr_t address, void *context),
                        void *context)
{
    const Elf64_Shdr *table = file_section(file, ".symtab");
    const Elf64_Sym *symbols = table ? slice(file, table->sh_offset, table->sh_size) : NULL;
    for (size_t index = 0; symbols && index < table->sh_size / sizeof *symbols; index++) {
        const Elf64_Sym *symbol = &symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
            visit(string_at(file, table->sh_link, symbol->st_name), symbol->st_value, context);
    }
    return symbols;
}
