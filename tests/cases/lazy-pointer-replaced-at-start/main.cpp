#include "catalog.h"
#include <cstdio>

int second_entry = catalog()->entries++;

int main()
{
    std::printf("%d entries\n", catalog()->entries);
}
