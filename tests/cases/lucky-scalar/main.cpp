#include <cstdio>

extern int cache_line;

int stripe_bytes = 8 * cache_line;

int main()
{
    std::printf("stripe %d\n", stripe_bytes);
}
