#include <iostream>

__attribute__((constructor(200))) static void announce()
{
    std::cerr << "starting\n";
}

int main()
{
    std::cerr << "running\n";
}
