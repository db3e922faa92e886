#include <cstdio>

struct Cache {
    int entries;

    Cache() : entries(0) { std::puts("cache built"); }

    ~Cache() { std::printf("cache dropped with %d\n", entries); }
};

Cache unit_cache;

int remember_unit()
{
    return ++unit_cache.entries;
}
