#include "binary/model/namesakes.h"

#include "binary/names.h"

#include <string.h>

/* Every variable of a file is added and few are looked up, so adding copies no text. */
struct namesake {
    const char *file;
    const char *text; /* a part of the symbol, which does not end where that does */
    size_t length;
    bool is_identifier; /* the text is a plain identifier, without the length that mangling adds */
    struct variable *variable;
    struct namesake *next; /* in a ring of those with the same key, in the order of their turns */
    struct namesake *last; /* of that ring; only set in the one that the table holds */
};

struct namesakes {
    GHashTable *rings; /* a set of struct namesake */
    size_t count;
    struct namesake all[];
};

/* Names can be kilobytes long, so this takes a word at a time. */
static unsigned hash(const void *key)
{
    static const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
    const struct namesake *namesake = key;
    uint64_t sum = (uintptr_t)namesake->file * mixer;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= namesake->length; at += sizeof word) {
        memcpy(&word, namesake->text + at, sizeof word);
        sum = (sum ^ sum >> 32 ^ word) * mixer;
    }
    for (; at < namesake->length; at++)
        sum = (sum ^ (uint8_t)namesake->text[at]) * mixer;
    return (unsigned)(sum >> 32);
}

static gboolean is_same(const void *left, const void *right)
{
    const struct namesake *a = left, *b = right;
    return a->file == b->file && a->length == b->length && a->is_identifier == b->is_identifier &&
           memcmp(a->text, b->text, a->length) == 0;
}

/* The symbol of a variable outside any namespace is not mangled, but its guard's is. So the key of
 * "5count" is "count". */
static struct namesake key_of_stem(const char *file, const char *stem, size_t length)
{
    size_t digits = 0, number = 0;
    for (; digits < length && number <= length && g_ascii_isdigit(stem[digits]); digits++)
        number = 10 * number + (size_t)(stem[digits] - '0');
    if (digits > 0 && digits + number == length)
        return (struct namesake){file, stem + digits, number, .is_identifier = true};
    return (struct namesake){file, stem, length, .is_identifier = false};
}

static struct namesake key_of_symbol(const char *file, const char *symbol)
{
    size_t length = name_stem_length(symbol);
    if (symbol[0] == '_' && symbol[1] == 'Z')
        return key_of_stem(file, symbol + 2, length - 2);
    return (struct namesake){file, symbol, length, .is_identifier = true};
}

struct namesakes *namesakes_new(size_t most)
{
    struct namesakes *namesakes = g_malloc(sizeof *namesakes + most * sizeof(struct namesake));
    namesakes->rings = g_hash_table_new(hash, is_same);
    namesakes->count = 0;
    return namesakes;
}

void namesakes_free(struct namesakes *namesakes)
{
    g_hash_table_unref(namesakes->rings);
    g_free(namesakes);
}

void namesakes_add(struct namesakes *namesakes, const char *file, struct variable *variable)
{
    struct namesake *added = &namesakes->all[namesakes->count++];
    *added = key_of_symbol(file, variable->symbol);
    added->variable = variable;
    struct namesake *ring = g_hash_table_lookup(namesakes->rings, added);
    if (ring) {
        added->next = ring->last->next;
        ring->last->next = added;
        ring->last = added;
    } else {
        added->next = added->last = added;
        g_hash_table_add(namesakes->rings, added);
    }
}

struct variable *namesakes_next(struct namesakes *namesakes, const char *file, const char *stem)
{
    struct namesake key = key_of_stem(file, stem, strlen(stem));
    struct namesake *ring = g_hash_table_lookup(namesakes->rings, &key);
    if (!ring)
        return file ? namesakes_next(namesakes, NULL, stem) : NULL;
    ring->last = ring->last->next;
    return ring->last->variable;
}
