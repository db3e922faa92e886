#include <cstdio>
#include <string>

extern std::string banner;
std::size_t bytes_held_by(const std::string &text);

std::size_t held = bytes_held_by(banner);

int main()
{
    std::printf("%zu bytes\n", held);
}
