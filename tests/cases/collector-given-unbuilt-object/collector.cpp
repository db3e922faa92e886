#include <cstddef>
#include <string>

extern char __bss_start[], _end[];

std::size_t root_bytes()
{
    return _end - __bss_start;
}

std::size_t bytes_held_by(const std::string &text)
{
    return text.size();
}
