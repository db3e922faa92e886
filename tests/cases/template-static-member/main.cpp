#include "slab.h"
#include <cstdio>

long batch = Slab<double>::per_page / 2;

int main()
{
    std::printf("batch %ld of %ld\n", batch, Slab<double>::per_page);
}
