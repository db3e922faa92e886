#include <stdlib.h>

void say_farewell(void);

__attribute__((constructor)) static void install(void)
{
    atexit(say_farewell);
}
