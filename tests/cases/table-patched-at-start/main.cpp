#include <cstdio>

extern int (*blenders[4])(int);
extern int (*scalers[4])(int);

static int first = scalers[2] ? scalers[2](7) : blenders[0](7);

int main()
{
    std::printf("%d %d\n", first, blenders[3](8));
}
