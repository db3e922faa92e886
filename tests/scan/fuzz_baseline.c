/* Any bytes as a baseline. One that parses must mean the same once it is written again. */
#include "gate/baseline.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool includes(const struct baseline *these, const struct baseline *those)
{
    g_autoptr(GPtrArray) of_scan = baseline_subtract(those, these, BASELINE_SCAN);
    g_autoptr(GPtrArray) of_check = baseline_subtract(those, these, BASELINE_CHECK);
    return of_scan->len + of_check->len == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    struct baseline *first = baseline_parse("input", contents, &error);
    if (!first) {
        if (!error)
            abort();
        return 0;
    }
    g_autoptr(GBytes) text = g_string_free_to_bytes(baseline_format(first, first, BASELINE_SCAN));
    struct baseline *second = baseline_parse("output", text, NULL);
    if (!second || !includes(second, first))
        abort();
    baseline_free(second);
    baseline_free(first);
    return 0;
}
