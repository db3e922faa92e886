#include "binary/file/pe_dwarf.h"

#include "binary/entries.h"
#include "binary/file/pe.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 64 };

static void add_section(GByteArray *file, GArray *headers, GString *names, const char *name,
                        const void *bytes, size_t size)
{
    Elf64_Shdr header = {.sh_name = GUINT32_TO_LE((uint32_t)names->len),
                         .sh_type = GUINT32_TO_LE(bytes ? SHT_PROGBITS : SHT_STRTAB),
                         .sh_offset = GUINT64_TO_LE(file->len)};
    g_string_append_len(names, name, (gssize)MIN(strlen(name), 64));
    g_string_append_c(names, '\0');
    /* The table of names comes last, and holds its own. */
    header.sh_size = GUINT64_TO_LE(bytes ? size : names->len);
    g_byte_array_append(file, bytes ? bytes : names->str, (unsigned)(bytes ? size : names->len));
    g_array_append_val(headers, header);
}

void pe_wrap_dwarf(struct image *image)
{
    enum { MAX_SECTIONS = 64 };
    if (!image_section_named(image, ".debug_info") || g_bytes_get_size(image->contents) > G_MAXINT)
        return;
    GByteArray *file = image->pe->debug_file = g_byte_array_new();
    g_autoptr(GArray) headers = g_array_new(false, true, sizeof(Elf64_Shdr));
    g_autoptr(GString) names = g_string_new_len("", 1);
    g_byte_array_set_size(file, sizeof(Elf64_Ehdr));
    g_array_set_size(headers, 1);
    for (size_t i = 1; i < image->section_count && headers->len < MAX_SECTIONS; i++) {
        const struct section *section = &image->sections[i];
        if (!(section->header.sh_flags & SHF_ALLOC) && section->bytes)
            add_section(file, headers, names, section->name, section->bytes,
                        section->header.sh_size);
    }
    add_section(file, headers, names, ".shstrtab", NULL, 0);
    g_byte_array_append(file, (const uint8_t[8]){0}, -file->len % 8);

    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = GUINT16_TO_LE(ET_DYN),
        .e_version = GUINT32_TO_LE(EV_CURRENT),
        .e_shoff = GUINT64_TO_LE(file->len),
        .e_shentsize = GUINT16_TO_LE(sizeof(Elf64_Shdr)),
        .e_shnum = GUINT16_TO_LE((uint16_t)headers->len),
        .e_shstrndx = GUINT16_TO_LE((uint16_t)(headers->len - 1))};
    memcpy(file->data, &header, sizeof header);
    g_byte_array_append(file, (const uint8_t *)headers->data,
                        headers->len * (unsigned)sizeof(Elf64_Shdr));
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)file->data, file->len);
}

struct walk {
    pe_definition_visitor *visit;
    void *context;
    const char *file;
};

static struct range storage_of(Dwarf_Die *variable)
{
    struct storage storage;
    if (!entry_storage(variable, &storage) || storage.in_pieces)
        return (struct range){0};
    struct range range = {storage.address + (storage.thread_local ? TLS_BASE : 0), 0};
    Dwarf_Die type;
    if (!entry_type(variable, &type) || dwarf_aggregate_size(&type, &range.size) != 0)
        range.size = 0;
    return range;
}

static struct range code_of(Dwarf_Die *function)
{
    Dwarf_Addr start, end;
    bool known = dwarf_lowpc(function, &start) == 0 && dwarf_highpc(function, &end) == 0;
    return known ? (struct range){start, end - start} : (struct range){0};
}

/* A local static without a mangled name is called "function.name", as Clang's are in C. */
static void visit_entry(const struct walk *walk, Dwarf_Die *entry, struct range range,
                        const char *function)
{
    const char *mangled = entry_text(entry, DW_AT_linkage_name),
               *plain = entry_text(entry, DW_AT_name);
    g_autofree char *name = mangled             ? g_strdup(mangled)
                            : function && plain ? g_strconcat(function, ".", plain, NULL)
                                                : g_strdup(plain);
    bool local = !dwarf_hasattr_integrate(entry, DW_AT_external);
    struct symbol symbol = {
        .range = range, .name = name, .file = local ? walk->file : NULL, .local = local};
    if (name)
        walk->visit(symbol, walk->context);
}

static void visit_children(const struct walk *walk, Dwarf_Die *parent, const char *function,
                           unsigned depth)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        bool is_function = tag == DW_TAG_subprogram;
        struct range range = is_function              ? code_of(&entry)
                             : tag == DW_TAG_variable ? storage_of(&entry)
                                                      : (struct range){0};
        if (range.start)
            visit_entry(walk, &entry, range, is_function ? NULL : function);
        if (depth < MAX_NESTING &&
            (is_function || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block))
            visit_children(walk, &entry, is_function ? entry_text(&entry, DW_AT_name) : function,
                           depth + 1);
    }
}

void pe_visit_dwarf(const struct image *image, pe_definition_visitor *visit, void *context)
{
    struct walk walk = {visit, context, NULL};
    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        walk.file = root.addr ? dwarf_diename(&root) : NULL;
        if (root.addr)
            visit_children(&walk, &root, NULL, 0);
    }
    dwarf_end(dwarf);
}
