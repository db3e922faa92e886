#include <cstdio>
#include <string>

std::string banner(40, '=');

int main()
{
    std::puts(banner.c_str());
}
