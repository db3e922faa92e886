#include <cstdio>

int east_slot();
int west_slot();

int main()
{
    std::printf("sum %d\n", east_slot() + west_slot());
}
