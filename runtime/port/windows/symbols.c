/* Reads the COFF symbol table from the module's file. MinGW writes one, and so does lld-link with
   /debug:symtab or /debug:dwarf. A PDB is not read: that would mean loading a DLL. */
#include "symbols.h"

#include "image.h"
#include "win32.h"

struct __attribute__((packed)) section_header {
    char name[8];
    uint32_t size, address;
    char rest[24];
};

struct __attribute__((packed)) coff_symbol {
    union __attribute__((packed)) {
        char text[8];
        uint32_t offset[2]; /* 0, and then its place in the table of strings */
    } name;
    uint32_t value;
    uint16_t section, type;
    uint8_t storage_class, auxiliary_count;
};

enum { PATH_LENGTH = 512 };

static bool take_name(struct onset_file file, size_t strings, const struct coff_symbol *symbol,
                      struct onset_place *place)
{
    const char *name = symbol->name.text;
    size_t limit = sizeof symbol->name.text;
    if (symbol->name.offset[0] == 0) {
        name = onset_file_slice(file, strings + symbol->name.offset[1], 1);
        limit = name ? (size_t)(file.bytes + file.size - name) : 0;
    }
    /* Sections have symbols too, and so do the linker's marks for where they begin. */
    if (!name || name[0] == '.' ||
        (limit > 2 && name[0] == '_' && name[1] == '_' && name[2] != 'Z'))
        return false;
    size_t prefix = sizeof ONSET_SYMBOL_("") > 1 && name[0] == '_';
    return onset_place_set_symbol(place, name + prefix, limit - prefix);
}

static void search_file(struct onset_file file, const char *base, struct onset_place *place)
{
    const struct file_header *loaded = header_of_module(base);
    const struct file_header *header = header_of(file);
    /* The path may name another file by now. */
    if (!header || header->time != loaded->time || header->symbols != loaded->symbols ||
        header->symbol_count > file.size / sizeof(struct coff_symbol))
        return;
    const struct section_header *sections =
        (const void *)((const char *)(loaded + 1) + loaded->optional_size);
    size_t size = header->symbol_count * sizeof(struct coff_symbol);
    const struct coff_symbol *symbols = onset_file_slice(file, header->symbols, size);
    for (size_t index = 0; symbols && index < header->symbol_count;
         index += 1U + symbols[index].auxiliary_count) {
        const struct coff_symbol *symbol = &symbols[index];
        if (symbol->section >= 1 && symbol->section <= loaded->section_count &&
            sections[symbol->section - 1].address + symbol->value == place->offset &&
            take_name(file, header->symbols + size, symbol, place))
            return;
    }
}

static void search_path(const wchar_t *path, const char *base, struct onset_place *place)
{
    void *file = CreateFileW(path, GENERIC_READ, FILE_SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return;
    uint64_t size;
    void *mapping = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    const char *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : NULL;
    if (bytes && GetFileSizeEx(file, &size))
        search_file((struct onset_file){bytes, (size_t)size}, base, place);
    if (bytes)
        UnmapViewOfFile(bytes);
    if (mapping)
        CloseHandle(mapping);
    CloseHandle(file);
}

bool onset_find_place(const void *address, struct onset_place *place)
{
    /* Only the one thread that reports comes here. */
    static wchar_t path[PATH_LENGTH];
    static char module[3 * PATH_LENGTH];

    struct memory_region region;
    if (!VirtualQuery(address, &region, sizeof region) || region.type != MEM_IMAGE)
        return false;
    place->module = module;
    place->offset = (uintptr_t)address - (uintptr_t)region.allocation_base;
    place->symbol[0] = '\0';
    if (!GetModuleFileNameW(region.allocation_base, path, PATH_LENGTH))
        return false;
    WideCharToMultiByte(CP_UTF8, 0, path, -1, module, sizeof module, NULL, NULL);
    search_path(path, region.allocation_base, place);
    return true;
}

#ifdef _MSC_VER

const char *onset_demangle(const char *symbol)
{
    (void)symbol;
    return NULL;
}

#else

/* From the program's own C++ library, if it has one. */
__attribute__((weak)) char *__cxa_demangle(const char *symbol, char *buffer, size_t *length,
                                           int *status);

const char *onset_demangle(const char *symbol)
{
    return __cxa_demangle ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
}

#endif
