/* A global that needs one from another file. It comes out right in either link order. */
#include "machine.h"

#include <stdio.h>

static int size_pool(long *count)
{
    *count = 2 * machine()->cores;
    printf("pool has %ld workers; ", *count);
    return 0;
}

ONSET_GLOBAL(long, workers, size_pool, NULL);

int main(void)
{
    printf("main sees %ld\n", *workers());
    return 0;
}
