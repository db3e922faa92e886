#include <cstdio>

extern const long page_bytes;

long arena_bytes = 16 * page_bytes;

int main()
{
    std::printf("arena %ld, page %ld\n", arena_bytes, page_bytes);
}
