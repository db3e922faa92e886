#include <cstdio>

extern int (*blenders[4])(int);

static int first = blenders[0](7);

int main()
{
    std::printf("%d %d\n", first, blenders[3](8));
}
