#include "binary/file/archive.h"

#include "base/error.h"

#include <ar.h>
#include <stdint.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"
#define BSD_NAME "#1/"

enum { MAX_NAME = 4096 };

struct text {
    const char *start;
    size_t size;
};

static bool starts_with(GBytes *contents, const char *magic)
{
    size_t size;
    const char *bytes = g_bytes_get_data(contents, &size);
    return size >= SARMAG && memcmp(bytes, magic, SARMAG) == 0;
}

bool is_archive(GBytes *contents)
{
    return starts_with(contents, ARMAG) || starts_with(contents, THIN_MAGIC);
}

static bool parse_number(const char *field, size_t width, uint64_t *number)
{
    g_autofree char *text = g_strndup(field, width);
    return g_ascii_string_to_unsigned(g_strchomp(text), 10, 0, G_MAXUINT64, number, NULL);
}

/* Returns NULL if the name is corrupt. A BSD name is taken off the front of `body`. */
static char *member_name(const struct ar_hdr *header, struct text long_names, struct text *body)
{
    const char *field = header->ar_name;
    size_t width = sizeof header->ar_name, bsd = strlen(BSD_NAME);
    uint64_t number;
    char *name;
    if (memcmp(field, BSD_NAME, bsd) == 0 && parse_number(field + bsd, width - bsd, &number)) {
        if (number > body->size)
            return NULL;
        name = g_strndup(body->start, number);
        *body = (struct text){body->start + number, body->size - number};
    } else if (field[0] == '/') {
        if (!parse_number(field + 1, width - 1, &number) || number >= long_names.size)
            return NULL;
        name = g_strndup(long_names.start + number, MIN(long_names.size - number, MAX_NAME));
        name[strcspn(name, "\n")] = '\0';
    } else {
        name = g_strchomp(g_strndup(field, width));
    }
    if (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';
    return name;
}

static void visit_member(const char *name, struct text body, member_visitor *visit, void *context)
{
    /* A copy, because members are only aligned to two bytes. */
    g_autoptr(GBytes) contents = g_bytes_new(body.start, body.size);
    /* The symbol index of BSD, and the metadata of a Rust library. */
    if (!g_str_has_prefix(name, "__.SYMDEF") && !g_str_has_suffix(name, ".rmeta"))
        visit(name, contents, context);
}

bool archive_visit(GBytes *archive, member_visitor *visit, void *context, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(archive, &size);
    struct text long_names = {0};
    for (size_t offset = SARMAG; offset < size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(bytes + offset);
        uint64_t length;
        if (size - offset < sizeof *header)
            return fail(error, "truncated: the archive ends inside a member's header");
        if (memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0 ||
            !parse_number(header->ar_size, sizeof header->ar_size, &length))
            return fail(error, "corrupt archive: bad member header at byte %zu", offset);
        offset += sizeof *header;

        bool table = header->ar_name[0] == '/' && !g_ascii_isdigit(header->ar_name[1]);
        bool external = !table && starts_with(archive, THIN_MAGIC);
        struct text body = {bytes + offset, external ? 0 : length};
        if (body.size > size - offset)
            return fail(error, "truncated: the archive ends inside a member");
        offset += body.size + body.size % 2;
        if (table) {
            long_names = header->ar_name[1] == '/' ? body : long_names;
            continue;
        }
        g_autofree char *name = member_name(header, long_names, &body);
        if (!name)
            return fail(error, "corrupt archive: bad member name");
        if (external)
            visit(name, NULL, context);
        else
            visit_member(name, body, visit, context);
    }
    return true;
}
