#include "world.h"
#include <cstdio>

World &World::get()
{
    static World only;
    return only;
}

int main()
{
    std::printf("root is %d\n", World::get().root.id);
}
