#include <cstdio>

namespace crc
{
unsigned of(const char *text);
}

static const unsigned header_tag = crc::of("header");

int main()
{
    std::printf("tag %s\n", header_tag == crc::of("header") ? "matches" : "differs");
}
