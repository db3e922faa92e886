#include <cstdio>
#include <string>

int count_roots(const void *block);

char *block = new char[16];
int roots = count_roots(block);
std::string banner(40, '=');

int main()
{
    std::printf("%s %s\n", banner.c_str(), roots > 0 ? "reachable" : "garbage");
}
