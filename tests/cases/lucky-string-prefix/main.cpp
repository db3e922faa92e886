#include <cstdio>
#include <string>

extern std::string install_root;

std::string icon_dir = install_root + "/icons";

int main()
{
    std::puts(icon_dir.c_str());
}
