#include "formats.h"
#include <map>

static std::map<int, const char *> &formats()
{
    static std::map<int, const char *> known;
    return known;
}

bool add_format(int tag, const char *name)
{
    return formats().emplace(tag, name).second;
}
int format_count()
{
    return static_cast<int>(formats().size());
}

bool raw_added = add_format(0, "raw");
