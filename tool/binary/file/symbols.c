#include "binary/file/symbols.h"

#include "binary/file/elf_symbols.h"
#include "binary/file/pe_symbols.h"

/* Among aliases, a sized symbol says more than a label, and a strong one more than a weak one. */
static int compare_symbols(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const struct symbol *a = left, *b = right;
    if (a->range.start != b->range.start)
        return compare_addresses(a, b);
    if (a->range.size != b->range.size)
        return compare_addresses(&a->range.size, &b->range.size);
    return b->weak - a->weak;
}

/* Deals the symbols into buckets of neighbouring addresses, and sorts only within those. With tens
 * of thousands, one sort of the whole would be a large part of a scan. */
static void sort_symbols(GArray *list)
{
    size_t count = list->len;
    if (count < 2)
        return;
    struct symbol *all = (struct symbol *)list->data;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, all[i].range.start);
        high = MAX(high, all[i].range.start);
    }
    unsigned shift = 0;
    while ((high - low) >> shift >= count)
        shift++;
    size_t *next = g_new0(size_t, count + 1);
    struct symbol *unsorted = g_memdup2(all, count * sizeof *all);
    for (size_t i = 0; i < count; i++)
        next[((all[i].range.start - low) >> shift) + 1]++;
    for (size_t i = 1; i < count; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < count; i++)
        all[next[(unsorted[i].range.start - low) >> shift]++] = unsorted[i];
    for (size_t i = 0, start = 0; i < count; start = next[i++])
        if (next[i] - start > 1)
            g_qsort_with_data(all + start, (int)(next[i] - start), sizeof *all, compare_symbols,
                              NULL);
    g_free(unsorted);
    g_free(next);
}

bool symbols_read(struct symbols *symbols, const struct image *image, GError **error)
{
    symbols->functions = g_array_new(false, false, sizeof(struct symbol));
    symbols->objects = g_array_new(false, false, sizeof(struct symbol));
    if (image->pe)
        pe_symbols_read(symbols, image);
    else if (!elf_symbols_read(symbols, image, error))
        return false;
    sort_symbols(symbols->functions);
    sort_symbols(symbols->objects);
    return true;
}

void symbols_clear(struct symbols *symbols)
{
    g_clear_pointer(&symbols->functions, g_array_unref);
    g_clear_pointer(&symbols->objects, g_array_unref);
}

const struct symbol *symbol_at(const GArray *sorted, uint64_t address)
{
    const struct symbol *symbol = last_up_to(sorted, sizeof *symbol, address);
    return symbol && (symbol->range.start == address || range_contains(symbol->range, address))
               ? symbol
               : NULL;
}
