#include <cstdio>

int wrap_width();

static int help_width = wrap_width();

int main()
{
    std::printf("help wraps at %d, text at %d\n", help_width, wrap_width());
}
