#include "binary/lookup/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <zlib.h>

char *debug_file_build_id(const struct image *image)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(image->elf, &bytes);
    if (size <= 0)
        return NULL;
    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

static struct image *open_if_same_build(const char *path, const char *build_id, uint32_t checksum)
{
    g_autoptr(GBytes) contents = map_file(path, NULL);
    struct image *image = contents ? image_open(contents, true, NULL) : NULL;
    if (!image)
        return NULL;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *its_id = debug_file_build_id(image);
    /* Comparing build IDs spares reading the whole file. */
    bool same = build_id ? g_strcmp0(build_id, its_id) == 0 : crc32_z(0, bytes, size) == checksum;
    if (same && (image_section_of_type(image, SHT_SYMTAB) || image_has_dwarf(image)))
        return image;
    image_free(image);
    return NULL;
}

struct image *debug_file_find(const struct image *image, const char *path,
                              const char *const *directories, char **found)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *id = debug_file_build_id(image);
    for (size_t i = 0; id && directories[i]; i++)
        g_ptr_array_add(candidates,
                        g_strdup_printf("%s/.build-id/%.2s/%s.debug", directories[i], id, id + 2));

    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    g_autofree char *real = link ? realpath(path, NULL) : NULL;
    if (real) {
        g_autofree char *folder = g_path_get_dirname(real);
        g_ptr_array_add(candidates, g_build_filename(folder, link, NULL));
        g_ptr_array_add(candidates, g_build_filename(folder, ".debug", link, NULL));
        for (size_t i = 0; directories[i]; i++) {
            g_ptr_array_add(candidates, g_build_filename(directories[i], folder, link, NULL));
            g_ptr_array_add(candidates, g_build_filename(directories[i], link, NULL));
        }
    }
    for (unsigned i = 0; i < candidates->len; i++) {
        if (g_strcmp0(candidates->pdata[i], real) == 0)
            continue;
        struct image *debug = open_if_same_build(candidates->pdata[i], id, checksum);
        if (debug) {
            *found = g_strdup(candidates->pdata[i]);
            return debug;
        }
    }
    return NULL;
}

GPtrArray *debug_file_directories(char *const *chosen)
{
    GPtrArray *directories = g_ptr_array_new();
    for (size_t i = 0; chosen && chosen[i]; i++)
        g_ptr_array_add(directories, chosen[i]);
    g_ptr_array_add(directories, (char *)"/usr/lib/debug");
    g_ptr_array_add(directories, NULL);
    return directories;
}
