#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { SIZE = 200 };
static std::uintptr_t first_address;

static struct Report {
    ~Report()
    {
        char *volatile text = static_cast<char *>(std::malloc(SIZE));
        std::memset(text, 'r', SIZE);
        std::printf("%c, reused: %d\n", text[SIZE - 1],
                    reinterpret_cast<std::uintptr_t>(text) == first_address);
        std::free(text);
    }
} report;

static struct Buffer {
    void *bytes = std::malloc(SIZE);
    ~Buffer()
    {
        first_address = reinterpret_cast<std::uintptr_t>(bytes);
        std::free(bytes);
    }
} buffer;

int main()
{
    std::puts("running");
}
