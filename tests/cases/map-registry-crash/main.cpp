#include "codecs.h"
#include <cstdio>

int main()
{
    std::printf("%d codec(s)\n", codec_count());
}
