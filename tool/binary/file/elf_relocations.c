#include "binary/file/elf_relocations.h"

#include "base/error.h"
#include "base/sort.h"

#include <string.h>

struct relocation {
    uint64_t offset, addend;
    uint32_t type, symbol;
    bool has_addend; /* otherwise the addend is in the place that is relocated */
};

/* libelf has put the table in this processor's byte order, so an entry of the usual kind only needs
 * copying. Calling libelf for each one would take longer than all that is done with it. */
static inline bool read_relocation(const struct image *image, Elf_Data *table, int index,
                                   struct relocation *relocation)
{
    GElf_Rela entry = {0};
    GElf_Rel short_entry;
    if (table->d_type == ELF_T_RELA && image->word_size == 8) {
        if ((size_t)index >= table->d_size / sizeof entry)
            return false;
        memcpy(&entry, (const char *)table->d_buf + (size_t)index * sizeof entry, sizeof entry);
    } else if (table->d_type == ELF_T_RELA) {
        if (!gelf_getrela(table, index, &entry))
            return false;
    } else {
        if (!gelf_getrel(table, index, &short_entry))
            return false;
        entry.r_offset = short_entry.r_offset;
        entry.r_info = short_entry.r_info;
    }
    *relocation = (struct relocation){
        entry.r_offset, (uint64_t)entry.r_addend, (uint32_t)GELF_R_TYPE(entry.r_info),
        (uint32_t)GELF_R_SYM(entry.r_info), table->d_type == ELF_T_RELA};
    return true;
}

/* ---- Object files ---- */

/* Returns the address of a new slot in an object file's GOT, which follows its imports. */
static uint64_t add_got_slot(struct relocations *relocations, uint64_t value)
{
    uint64_t address = relocations->image->imports + relocations->table.count +
                       sizeof(uint64_t) * relocations->slots->len;
    relocations_add_slot(relocations, address, value);
    return address;
}

/* The relocations of code, by the x86-64 psABI. Returns the field's size, or 0 to leave it. */
static unsigned link_x86_64(struct relocations *relocations, uint32_t type, uint64_t symbol,
                            uint64_t place, uint64_t *value)
{
    uint64_t from_thread_pointer = symbol - relocations->image->thread_pointer;
    switch (type) {
    case R_X86_64_32S:
        *value = symbol;
        return 4;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        *value = symbol - place;
        return 4;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_TLSGD:
        *value = add_got_slot(relocations, symbol) - place;
        return 4;
    case R_X86_64_TLSLD:
        *value = add_got_slot(relocations, TLS_BASE) - place;
        return 4;
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
        *value = add_got_slot(relocations, from_thread_pointer) - place;
        return 4;
    case R_X86_64_TPOFF32:
        *value = from_thread_pointer;
        return 4;
    case R_X86_64_DTPOFF32:
    case R_X86_64_DTPOFF64:
        *value = symbol - TLS_BASE;
        return type == R_X86_64_DTPOFF32 ? 4 : 8;
    default:
        return 0;
    }
}

static void link_section(struct relocations *relocations, Elf_Data *table, uint8_t *bytes,
                         struct range range)
{
    const struct image *image = relocations->image;
    struct relocation entry;
    for (int i = 0; read_relocation(image, table, i, &entry); i++) {
        uint64_t symbol = symbol_table_address(&relocations->table, entry.symbol), value = symbol;
        unsigned size = 0;
        if (entry.type == 0)
            continue;
        if (entry.type == image->machine->absolute64)
            size = 8;
        else if (entry.type == image->machine->absolute32 ||
                 (image->header.e_machine == EM_ARM && entry.type == R_ARM_TARGET1))
            size = 4;
        else if (image_is_x86_64(image))
            size = link_x86_64(relocations, entry.type, symbol, range.start + entry.offset, &value);
        if (size == 0 || entry.offset > range.size || size > range.size - entry.offset)
            continue;
        uint8_t *field = bytes + entry.offset;
        value += entry.has_addend ? entry.addend : image_decode(image, field, size);
        image_encode(image, field, size, value);
    }
}

/* The section that `section` relocates, or NULL. */
static const struct section *target_of(const struct image *image, const struct section *section)
{
    const GElf_Shdr *header = &section->header;
    bool relocates = header->sh_type == SHT_RELA || header->sh_type == SHT_REL;
    return relocates && header->sh_info < image->section_count ? &image->sections[header->sh_info]
                                                               : NULL;
}

/* Linking writes to sections, which must not be able to change the tables already checked. */
static bool check_no_overlap(const struct image *image, GError **error)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
    struct range headers[] = {
        {0, gelf_fsize(image->elf, ELF_T_EHDR, 1, EV_CURRENT)},
        {image->header.e_shoff,
         gelf_fsize(image->elf, ELF_T_SHDR, image->section_count, EV_CURRENT)}};
    g_array_append_vals(ranges, headers, G_N_ELEMENTS(headers));
    for (size_t i = 1; i < image->section_count; i++) {
        struct range range = {image->sections[i].header.sh_offset, image->sections[i].range.size};
        if (image->sections[i].bytes && range.size > 0)
            g_array_append_val(ranges, range);
    }
    g_array_sort(ranges, compare_addresses);
    for (unsigned i = 1; i < ranges->len; i++)
        if (range_contains(g_array_index(ranges, struct range, i - 1),
                           g_array_index(ranges, struct range, i).start))
            return fail(error, "corrupt: sections overlap");
    return true;
}

static bool link_object(struct relocations *relocations, GError **error)
{
    const struct image *image = relocations->image;
    if (!check_no_overlap(image, error))
        return false;
    for (size_t i = 1; i < image->section_count; i++) {
        const struct section *section = &image->sections[i], *target = target_of(image, section);
        if (!target || !target->bytes || !(target->header.sh_flags & SHF_ALLOC) ||
            target->header.sh_type == SHT_STRTAB)
            continue;
        Elf_Data *table = elf_getdata(section->handle, NULL);
        if (!table)
            return fail(error, "corrupt relocations in %s", section->name);
        link_section(relocations, table, target->bytes, target->range);
    }
    return true;
}

void elf_relocations_link_debug_sections(struct relocations *relocations)
{
    const struct image *image = relocations->image;
    for (size_t i = 1; image_is_object(image) && i < image->section_count; i++) {
        const struct section *section = &image->sections[i], *target = target_of(image, section);
        if (!target || !g_str_has_prefix(target->name, ".debug_") ||
            target->header.sh_type != SHT_PROGBITS)
            continue;
        if (target->header.sh_flags & SHF_COMPRESSED)
            elf_compress(target->handle, 0, 0);
        Elf_Data *table = elf_getdata(section->handle, NULL);
        Elf_Data *data = elf_getdata(target->handle, NULL);
        if (table && data && data->d_buf)
            link_section(relocations, table, data->d_buf, (struct range){0, data->d_size});
    }
}

/* ---- Linked files ---- */

static uint64_t loaded_value(const struct relocations *relocations, const struct relocation *entry)
{
    const struct image *image = relocations->image;
    uint64_t symbol = symbol_table_address(&relocations->table, entry->symbol);
    uint64_t addend =
        entry->has_addend ? entry->addend : image_integer(image, entry->offset, image->word_size);
    /* For a local thread-local there is no symbol, or with gold that of its section. */
    bool named = symbol >= image->imports;
    uint64_t in_block = TLS_BASE + (symbol ? symbol - image->tls_template : 0);
    switch (image_is_x86_64(image) ? entry->type : R_X86_64_NONE) {
    case R_X86_64_DTPMOD64:
        return named ? symbol : TLS_BASE + image_integer(image, entry->offset + 8, 8);
    case R_X86_64_TPOFF64:
    case R_X86_64_TLSDESC:
        return (named ? symbol : in_block) + addend - image->thread_pointer;
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        return symbol;
    default:
        return symbol + addend;
    }
}

/* What is kept of the relocations in one section. */
struct destination {
    struct range range;
    enum { KEEP_NOTHING, KEEP_PLACE, KEEP_SLOT } keeps;
};

static struct destination destination_at(const struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    if (!section)
        return (struct destination){.keeps = KEEP_NOTHING};
    if (!g_str_has_prefix(section->name, ".data"))
        return (struct destination){section->range, KEEP_SLOT};
    /* Nearly all relocations are for vtables and other constants, and are not worth keeping. */
    return (struct destination){section->range,
                                strcmp(section->name, ".data") == 0 ? KEEP_PLACE : KEEP_NOTHING};
}

static void read_loader_table(struct relocations *relocations, Elf_Data *table)
{
    const struct image *image = relocations->image;
    struct destination destination = {0}; /* neighbouring entries mostly share one */
    struct relocation entry;
    for (int i = 0; read_relocation(image, table, i, &entry); i++) {
        if (entry.type == 0)
            continue;
        uint64_t place = entry.offset;
        if (entry.type == image->machine->copy) {
            g_array_append_val(relocations->copies, place);
            continue;
        }
        if (!range_contains(destination.range, place))
            destination = destination_at(image, place);
        if (destination.keeps == KEEP_SLOT)
            relocations_add_slot(relocations, place, loaded_value(relocations, &entry));
        else if (destination.keeps == KEEP_PLACE)
            g_array_append_val(relocations->data_pointers, place);
    }
}

/* RELR needs no reading: its addend, which is the unbiased pointer, is already in place. */
static bool read_loader_tables(struct relocations *relocations, GError **error)
{
    const struct image *image = relocations->image;
    struct {
        struct range range;
        Elf_Type type;
    } tables[] = {
        {{image_dynamic(image, DT_RELA), image_dynamic(image, DT_RELASZ)}, ELF_T_RELA},
        {{image_dynamic(image, DT_REL), image_dynamic(image, DT_RELSZ)}, ELF_T_REL},
        {{image_dynamic(image, DT_JMPREL), image_dynamic(image, DT_PLTRELSZ)},
         image_dynamic(image, DT_PLTREL) == DT_REL ? ELF_T_REL : ELF_T_RELA},
    };
    /* A static executable applies its own, to choose among versions of memset and the like. */
    const struct section *own = image_section_of_type(image, SHT_RELA);
    if (image->dynamic->len == 0 && own && own->header.sh_flags & SHF_ALLOC)
        tables[0].range = own->range;

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        struct range range = tables[i].range;
        if (range.size == 0)
            continue;
        Elf_Data *table = image_table(image, range, tables[i].type);
        if (!table)
            return fail(error, "corrupt: the dynamic relocations lie outside the file");
        read_loader_table(relocations, table);
        image_release(image, image_bytes(image, range.start, 1), range.size);
    }
    return true;
}

/* Where nothing is relocated, the linker has filled the GOT itself. */
static void add_linked_got(struct relocations *relocations)
{
    const struct image *image = relocations->image;
    const struct section *got = image_section_named(image, ".got");
    g_autoptr(GArray) filled = g_array_new(false, false, sizeof(struct slot));
    for (uint64_t offset = 0; got && got->bytes && offset + 8 <= got->range.size; offset += 8) {
        struct slot slot = {got->range.start + offset, image_decode(image, got->bytes + offset, 8)};
        if (slot.value && !relocations_slot(relocations, slot.address))
            g_array_append_val(filled, slot);
    }
    g_array_append_vals(relocations->slots, filled->data, filled->len);
    sort_by_address(relocations->slots, NULL);
}

bool elf_relocations_read(struct relocations *relocations, GError **error)
{
    const struct image *image = relocations->image;
    if (!symbol_table_for_relocations(&relocations->table, image, error))
        return false;
    if (image_is_object(image))
        return link_object(relocations, error);
    if (!read_loader_tables(relocations, error))
        return false;
    sort_by_address(relocations->slots, NULL);
    sort_by_address(relocations->copies, NULL);
    sort_by_address(relocations->data_pointers, NULL);
    if (image_is_x86_64(image))
        add_linked_got(relocations);
    return true;
}
