#include "binary/file/image.h"

#include "binary/error.h"
#include "binary/file/pe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Fits a 32-bit relocation, and is unlikely to be mistaken for a program's own constant. */
#define OBJECT_BASE UINT64_C(0x13570000)
#define LINKED_IMPORTS (UINT64_C(1) << 59)

static const struct machine machines[] = {
    {EM_X86_64, "x86-64", R_X86_64_RELATIVE, R_X86_64_32, R_X86_64_64, R_X86_64_COPY},
    {EM_386, "i386", R_386_RELATIVE, R_386_32, 0, R_386_COPY},
    {EM_AARCH64, "AArch64", R_AARCH64_RELATIVE, R_AARCH64_ABS32, R_AARCH64_ABS64, R_AARCH64_COPY},
    {EM_ARM, "ARM", R_ARM_RELATIVE, R_ARM_ABS32, 0, R_ARM_COPY},
    {EM_RISCV, "RISC-V", R_RISCV_RELATIVE, R_RISCV_32, R_RISCV_64, R_RISCV_COPY},
    {EM_PPC64, "PowerPC64", R_PPC64_RELATIVE, R_PPC64_ADDR32, R_PPC64_ADDR64, R_PPC64_COPY},
    {EM_PPC, "PowerPC", R_PPC_RELATIVE, R_PPC_ADDR32, 0, R_PPC_COPY},
    {EM_S390, "s390", R_390_RELATIVE, R_390_32, R_390_64, R_390_COPY},
    {EM_NONE, "an unfamiliar CPU", 0, 0, 0, 0},
};

size_t count_up_to(const void *elements, size_t count, size_t stride, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint64_t *)((const char *)elements + middle * stride) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint8_t *image_file_bytes(const struct image *image, uint64_t offset, uint64_t size)
{
    size_t length;
    const uint8_t *bytes = g_bytes_get_data(image->contents, &length);
    return offset <= length && size <= length - offset ? (uint8_t *)bytes + offset : NULL;
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}

static const struct machine *machine_of(const struct image *image)
{
    const struct machine *machine = machines;
    while (machine->id != image->header.e_machine && machine->id != EM_NONE)
        machine++;
    return machine;
}

/* It has no magic number, but begins with its CPU, or with a mark in the form for large files. */
static bool is_coff_object(const char *bytes, size_t size)
{
    return size >= 20 &&
           (memcmp(bytes, "\x64\x86", 2) == 0 || memcmp(bytes, "\x4c\x01", 2) == 0 ||
            memcmp(bytes, "\x64\xaa", 2) == 0 || memcmp(bytes, "\0\0\xff\xff", 4) == 0);
}

static bool read_header(struct image *image, GError **error)
{
    size_t size;
    char *bytes = (char *)g_bytes_get_data(image->contents, &size);
    if (size == 0)
        return fail(error, "the file is empty");
    if (size >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0)
        return fail(error, "LLVM bitcode, not an ELF file: scan the linked program instead");
    if (is_coff_object(bytes, size))
        return fail(error, "a COFF object file: scan the linked EXE or DLL instead");
    if (memcmp(bytes, ELFMAG, MIN(size, SELFMAG)) != 0)
        return fail(error, "not an ELF file, a PE file or an archive");
    if (size < sizeof(Elf64_Ehdr))
        return fail(error, "truncated: the ELF header is incomplete");

    elf_version(EV_CURRENT);
    image->elf = elf_memory(bytes, size);
    const GElf_Ehdr *header = &image->header;
    if (!image->elf || !gelf_getehdr(image->elf, &image->header))
        return fail(error, "corrupt ELF header");
    if (header->e_type != ET_REL && header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return fail(error, "%s, not an executable, library or object file",
                    header->e_type == ET_CORE ? "a core dump" : "corrupt or unknown ELF type");
    if (!image_file_bytes(image, header->e_shoff,
                          (uint64_t)header->e_shnum * header->e_shentsize) ||
        !image_file_bytes(image, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
        return fail(error, "truncated or corrupt: its headers lie past the end of the file");

    image->word_size = gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
    if ((header->e_shnum &&
         header->e_shentsize != gelf_fsize(image->elf, ELF_T_SHDR, 1, EV_CURRENT)) ||
        (header->e_phnum &&
         header->e_phentsize != gelf_fsize(image->elf, ELF_T_PHDR, 1, EV_CURRENT)))
        return fail(error, "corrupt ELF header: its tables have entries of the wrong size");
    image->machine = machine_of(image);
    return true;
}

static bool read_sections(struct image *image, GError **error)
{
    size_t count, names;
    if (elf_getshdrnum(image->elf, &count) != 0 || elf_getshdrstrndx(image->elf, &names) != 0)
        return fail(error, "corrupt section headers");
    image->sections = g_new0(struct section, count);
    image->section_count = count;
    for (size_t i = 0; i < count; i++) {
        struct section *section = &image->sections[i];
        const GElf_Shdr *header = &section->header;
        section->handle = elf_getscn(image->elf, i);
        if (!gelf_getshdr(section->handle, &section->header))
            return fail(error, "corrupt header of section %zu", i);
        /* The first header describes no section, and tools that edit files scribble on it. */
        if (i == 0)
            section->header = (GElf_Shdr){.sh_type = SHT_NULL};
        section->name = i == 0 ? "" : elf_strptr(image->elf, names, header->sh_name);
        if (!section->name)
            return fail(error, "corrupt name of section %zu", i);
        section->range = (struct range){header->sh_addr, header->sh_size};
        if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
            continue;
        section->bytes = image_file_bytes(image, header->sh_offset, header->sh_size);
        if (!section->bytes)
            return fail(error, "truncated or corrupt: section %s ends past the end of the file",
                        section->name);
    }
    return true;
}

static void lay_out_object(struct image *image)
{
    uint64_t next = OBJECT_BASE;
    for (size_t i = 1; i < image->section_count; i++) {
        struct section *section = &image->sections[i];
        uint64_t *cursor = section->header.sh_flags & SHF_TLS ? &image->thread_pointer : &next;
        section->range.start = 0;
        if (!(section->header.sh_flags & SHF_ALLOC))
            continue;
        section->range.start = *cursor;
        /* The gap keeps the end of one section from being the start of the next. */
        *cursor = align_up(*cursor + section->range.size + 1, 16);
    }
    image->imports = next;
}

static void read_dynamic(struct image *image, const GElf_Phdr *segment)
{
    Elf_Data *table =
        elf_getdata_rawchunk(image->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++)
        g_array_append_val(image->dynamic, entry);
}

static void place_thread_locals(struct image *image, const GElf_Phdr *segment)
{
    image->tls_template = segment->p_vaddr;
    image->thread_pointer = TLS_BASE + align_up(segment->p_memsz, segment->p_align);
    for (size_t i = 1; i < image->section_count; i++) {
        struct section *section = &image->sections[i];
        if (section->header.sh_flags & SHF_TLS)
            section->range.start = TLS_BASE + section->header.sh_addr - segment->p_vaddr;
    }
}

static void map_segment(struct image *image, const GElf_Phdr *segment, uint8_t *bytes)
{
    struct section section = {.range = {segment->p_vaddr, segment->p_filesz}, .name = ""};
    section.bytes = bytes;
    section.header.sh_flags = SHF_ALLOC | (segment->p_flags & PF_X ? SHF_EXECINSTR : 0) |
                              (segment->p_flags & PF_W ? SHF_WRITE : 0);
    g_array_append_val(image->mapped, section);
}

static bool read_segments(struct image *image, GError **error)
{
    size_t count;
    if (elf_getphdrnum(image->elf, &count) != 0 || count == 0)
        return fail(error, "corrupt or missing program headers");
    image->imports = LINKED_IMPORTS;
    /* A separate debug file keeps the program headers of a file whose contents it lacks. */
    const struct section *text = image_section_named(image, ".text");
    bool hollow = text && !text->bytes;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(image->elf, (int)i, &segment))
            return fail(error, "corrupt program header %zu", i);
        if (segment.p_type == PT_TLS)
            place_thread_locals(image, &segment);
        if (hollow || segment.p_type == PT_NULL)
            continue;
        uint8_t *bytes = image_file_bytes(image, segment.p_offset, segment.p_filesz);
        if (!bytes && segment.p_filesz > 0)
            return fail(error, "truncated or corrupt: segment %zu ends past the end of the file",
                        i);
        if (segment.p_type == PT_LOAD && image->section_count == 0)
            map_segment(image, &segment, bytes);
        else if (segment.p_type == PT_DYNAMIC && image->dynamic->len == 0)
            read_dynamic(image, &segment);
        else if (segment.p_type == PT_GNU_RELRO)
            image->relro = (struct range){segment.p_vaddr, segment.p_memsz};
        else if (segment.p_type == PT_GNU_EH_FRAME)
            image->unwind_index = (struct range){segment.p_vaddr, segment.p_filesz};
        else if (segment.p_type == PT_INTERP && bytes && memchr(bytes, 0, segment.p_filesz))
            image->interpreter = (const char *)bytes;
    }
    return true;
}

static struct image *open_pe(struct image *image, GError **error)
{
    image->imports = LINKED_IMPORTS;
    if (!pe_read(image, error)) {
        image_free(image);
        return NULL;
    }
    image->machine = machine_of(image);
    return image;
}

struct image *image_open(GBytes *contents, bool file_backed, GError **error)
{
    struct image *image = g_new0(struct image, 1);
    image->contents = g_bytes_ref(contents);
    image->mapped = g_array_new(false, false, sizeof(struct section));
    image->dynamic = g_array_new(false, false, sizeof(GElf_Dyn));
    image->thread_pointer = TLS_BASE;
    if (is_pe(contents))
        return open_pe(image, error);
    if (!read_header(image, error) || !read_sections(image, error) ||
        (!image_is_object(image) && !read_segments(image, error))) {
        image_free(image);
        return NULL;
    }
    if (image_is_object(image))
        lay_out_object(image);
    image->file_backed = file_backed && !image_is_object(image);
    for (size_t i = 1; i < image->section_count; i++)
        if (image->sections[i].header.sh_flags & SHF_ALLOC && image->sections[i].range.size > 0)
            g_array_append_val(image->mapped, image->sections[i]);
    g_array_sort(image->mapped, compare_addresses);
    return image;
}

void image_free(struct image *image)
{
    if (!image)
        return;
    elf_end(image->elf);
    pe_free(image->pe);
    g_array_unref(image->mapped);
    g_array_unref(image->dynamic);
    g_bytes_unref(image->contents);
    g_free(image->sections);
    g_free(image);
}

const struct section *image_section_at(const struct image *image, uint64_t address)
{
    const struct section *mapped = (const struct section *)image->mapped->data;
    size_t count = count_up_to(mapped, image->mapped->len, sizeof *mapped, address);
    return count && range_contains(mapped[count - 1].range, address) ? &mapped[count - 1] : NULL;
}

const struct section *image_section_named(const struct image *image, const char *name)
{
    for (size_t i = 1; i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0)
            return &image->sections[i];
    return NULL;
}

const struct section *image_section_of_type(const struct image *image, uint32_t type)
{
    for (size_t i = 1; i < image->section_count; i++)
        if (image->sections[i].header.sh_type == type)
            return &image->sections[i];
    return NULL;
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    const struct section *section = image_section_at(image, address);
    if (!section || !section->bytes)
        return NULL;
    uint64_t offset = address - section->range.start;
    return size <= section->range.size - offset ? section->bytes + offset : NULL;
}

const char *image_string(const struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    if (!section || !section->bytes)
        return NULL;
    uint64_t offset = address - section->range.start;
    const char *text = (const char *)section->bytes + offset;
    return memchr(text, 0, section->range.size - offset) ? text : NULL;
}

bool image_is_zero(const struct image *image, struct range range)
{
    const struct section *section = image_section_at(image, range.start);
    if (!section || !section->bytes)
        return true;
    uint64_t offset = range.start - section->range.start;
    for (uint64_t i = 0; i < MIN(range.size, section->range.size - offset); i++)
        if (section->bytes[offset + i])
            return false;
    return true;
}

Elf_Data *image_table(const struct image *image, struct range range, Elf_Type type)
{
    const uint8_t *first = image_bytes(image, range.start, 1);
    if (!first)
        return NULL;
    return elf_getdata_rawchunk(image->elf, first - image_file_bytes(image, 0, 0), range.size,
                                type);
}

static unsigned byte_shift(const struct image *image, unsigned index, unsigned size)
{
    return 8 * (image->header.e_ident[EI_DATA] == ELFDATA2MSB ? size - 1 - index : index);
}

uint64_t image_decode(const struct image *image, const uint8_t *bytes, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << byte_shift(image, i, size);
    return value;
}

void image_encode(const struct image *image, uint8_t *bytes, unsigned size, uint64_t value)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> byte_shift(image, i, size));
}

uint64_t image_integer(const struct image *image, uint64_t address, unsigned size)
{
    const uint8_t *bytes = image_bytes(image, address, size);
    return bytes ? image_decode(image, bytes, size) : 0;
}

uint64_t image_dynamic(const struct image *image, int64_t tag)
{
    for (unsigned i = 0; i < image->dynamic->len; i++)
        if (g_array_index(image->dynamic, GElf_Dyn, i).d_tag == tag)
            return g_array_index(image->dynamic, GElf_Dyn, i).d_un.d_val;
    return 0;
}

const char *image_dynamic_string(const struct image *image, int64_t tag)
{
    uint64_t offset = image_dynamic(image, tag);
    return offset ? image_string(image, image_dynamic(image, DT_STRTAB) + offset) : NULL;
}

void image_release(const struct image *image, const void *bytes, size_t size)
{
    size_t page = (size_t)getpagesize();
    size_t skip = -(uintptr_t)bytes % page;
    if (image->file_backed && size >= skip + page)
        madvise((char *)bytes + skip, (size - skip) / page * page, MADV_DONTNEED);
}

static GMappedFile *map_descriptor(int descriptor, GError **error)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        (void)fail(error, "%s", g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        (void)fail(error, S_ISDIR(status.st_mode) ? "is a directory" : "not a regular file");
    else
        return g_mapped_file_new_from_fd(descriptor, true, error);
    return NULL;
}

GBytes *map_file(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GMappedFile) file = map_descriptor(descriptor, error);
    if (descriptor >= 0)
        close(descriptor);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}
