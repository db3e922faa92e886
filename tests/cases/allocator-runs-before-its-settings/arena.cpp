#include <cstdlib>
#include <cstring>

// Zero means that there is no limit.
unsigned arena_limit = std::getenv("ARENA_IS_SMALL") ? 1 << 18 : 1 << 22;

alignas(16) static char arena[1 << 22];
static std::size_t used;

extern "C" void *malloc(std::size_t size) noexcept
{
    std::size_t next = used + 16 + (size + 15) / 16 * 16;
    if (next > sizeof arena || (arena_limit && next > arena_limit))
        return nullptr;
    char *block = arena + used + 16;
    std::memcpy(block - 16, &size, sizeof size);
    used = next;
    return block;
}

// Nothing is ever reused, so every block is still zero.
extern "C" void *calloc(std::size_t nmemb, std::size_t size) noexcept
{
    return malloc(nmemb * size);
}

extern "C" void *realloc(void *ptr, std::size_t size) noexcept
{
    void *block = malloc(size);
    if (ptr && block) {
        std::size_t old_size;
        std::memcpy(&old_size, static_cast<char *>(ptr) - 16, sizeof old_size);
        std::memcpy(block, ptr, old_size < size ? old_size : size);
    }
    return block;
}

extern "C" void free(void *) noexcept {}
