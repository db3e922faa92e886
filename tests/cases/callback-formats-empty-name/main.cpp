#include "fields.h"
#include <cstdio>

struct Prefix {
    char parts[2][40];
    Prefix()
    {
        for (int i = 0; i < 2; i++)
            formatters[i](parts[i], sizeof parts[i]);
    }
} prefix;

int main()
{
    std::printf("%s %s\n", prefix.parts[0], prefix.parts[1]);
}
