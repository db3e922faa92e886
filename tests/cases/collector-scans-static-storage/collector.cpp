#include <cstdint>

extern char __bss_start[], _end[];

// Counts the words of the executable's zeroed storage that point to the block.
int count_roots(const void *block)
{
    auto first = (reinterpret_cast<std::uintptr_t>(__bss_start) + 7) & ~std::uintptr_t{7};
    int roots = 0;
    for (auto at = first; at + 8 <= reinterpret_cast<std::uintptr_t>(_end); at += 8)
        roots += *reinterpret_cast<void *const volatile *>(at) == block;
    return roots;
}
