#include "budget.h"

#include <cstdio>

struct Nursery {
    Nursery() : bytes(heap_budget.bytes / 8) {}

    long bytes;
};

Nursery nursery __attribute__((init_priority(500)));

int main()
{
    std::printf("nursery of %ld bytes\n", nursery.bytes);
}
