#include <cstdio>

int icon_pixels();

int main()
{
    std::printf("icons of %d pixels\n", icon_pixels());
}
