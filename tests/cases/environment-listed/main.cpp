#include <cstdio>
#include <cstring>
#include <unistd.h>

static bool has_tool_variable()
{
    for (char **entry = environ; *entry; ++entry) {
        size_t length = std::strcspn(*entry, "=");
        if (std::strncmp(*entry, "LD_AUDIT=", 9) == 0 ||
            std::strncmp(*entry, "GLIBC_TUNABLES=", 15) == 0 || memmem(*entry, length, "ONSET", 5))
            return true;
    }
    return false;
}

static bool at_start = has_tool_variable();

int main()
{
    std::printf("at start %d, in main %d\n", at_start, has_tool_variable());
}
