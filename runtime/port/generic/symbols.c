/* All that POSIX offers is dladdr, which sees exported symbols only. */
#include "symbols.h"

#include <dlfcn.h>

bool onset_find_place(const void *address, struct onset_place *place)
{
    Dl_info info;
    if (!dladdr(address, &info))
        return false;
    place->module = info.dli_fname;
    place->offset = (uintptr_t)address - (uintptr_t)info.dli_fbase;
    bool is_named = info.dli_sname && info.dli_saddr == address;
    (void)onset_place_set_symbol(place, is_named ? info.dli_sname : "", SIZE_MAX);
    return true;
}
