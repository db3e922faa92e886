#include "tags.h"
#include <cstdio>
#include <unistd.h>

static const Tag *tag;

static struct Cache {
    ~Cache()
    {
        if (tag && tag->on && tag->name != "storage.cache.eviction.verbose") {
            std::fputs("the tag's name is garbage\n", stderr);
            _exit(3);
        }
    }
} cache;

void use_cache()
{
    tag = find_tag("storage.cache.eviction.verbose");
}
