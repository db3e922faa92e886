#include "part.h"

#include <cstdio>

inline Part spare(1);
Part wheel(4);

int main()
{
    std::printf("%d %d\n", spare.size, wheel.size);
}
