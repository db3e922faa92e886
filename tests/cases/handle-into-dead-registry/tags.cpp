#include "tags.h"
#include <map>

static std::map<std::string, Tag> &tags()
{
    static std::map<std::string, Tag> table;
    return table;
}

const Tag *find_tag(const char *name)
{
    return &tags().emplace(name, Tag{name, true}).first->second;
}
