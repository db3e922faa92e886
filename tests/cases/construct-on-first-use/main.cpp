#include "formats.h"
#include <cstdio>

bool text_added = add_format(2, "text");

int main()
{
    std::printf("%d formats\n", format_count());
}
