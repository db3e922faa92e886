#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/mman.h>

const std::string &greeting();

int main()
{
    std::atexit([] { std::printf("%zu\n", greeting().size()); });
    const std::uintptr_t piece = 1 << 20, pieces = 4096;
    auto middle = reinterpret_cast<std::uintptr_t>(&greeting()) / piece * piece;
    for (std::uintptr_t i = 0; i < pieces; i++)
        (void)mmap(reinterpret_cast<void *>(middle + (i - pieces / 2) * piece), piece, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
}
