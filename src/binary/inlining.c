#include "binary/inlining.h"

#include "binary/names.h"

#include <dwarf.h>

static void call_clear(void *call)
{
    g_free(((struct inlined_call *)call)->function);
}

static char *name_of(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    const char *name = dwarf_diename(call);
    return symbol ? name_demangle(symbol) : g_strdup(name ? name : "?");
}

/* dwarf_getscopes would follow an inlined call to where its function is defined, which under LTO is
 * in another unit. Returns whether `scope` has a child around the address. */
static bool descend(struct debug_info *debug, Dwarf_Die *scope, uint64_t address, unsigned depth,
                    GArray *calls)
{
    enum { MAX_DEPTH = 256 };
    Dwarf_Die child;
    for (bool more = depth < MAX_DEPTH && dwarf_child(scope, &child) == 0; more;
         more = dwarf_siblingof(&child, &child) == 0) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && descend(debug, &child, address, depth + 1, calls))
            return true;
        if (dwarf_haspc(&child, address) != 1)
            continue;
        descend(debug, &child, address, depth + 1, calls);
        if (tag == DW_TAG_inlined_subroutine) {
            struct inlined_call call = {
                name_of(&child),
                debug_info_location(debug, &child, DW_AT_call_file, DW_AT_call_line)};
            g_array_append_val(calls, call);
        }
        return true;
    }
    return false;
}

GArray *inlining_at(struct debug_info *debug, uint64_t address, struct location *line)
{
    GArray *calls = g_array_new(false, false, sizeof(struct inlined_call));
    g_array_set_clear_func(calls, call_clear);
    *line = debug_info_line(debug, address);
    struct unit *unit = debug_info_unit_at(debug, address);
    if (unit)
        descend(debug, &unit->contents, address, 0, calls);
    return calls;
}
