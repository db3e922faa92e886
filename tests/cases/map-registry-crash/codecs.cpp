#include "codecs.h"
#include <map>

std::map<int, const char *> codec_table;

void add_codec(int tag, const char *name)
{
    codec_table[tag] = name;
}
int codec_count()
{
    return static_cast<int>(codec_table.size());
}
