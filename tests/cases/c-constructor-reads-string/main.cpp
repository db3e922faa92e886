#include <cstdio>

extern "C" unsigned long name_room;

int main()
{
    std::printf("room for %lu characters\n", name_room);
}
