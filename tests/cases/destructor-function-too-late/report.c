#include <stdio.h>

int total_count(void);

__attribute__((destructor)) static void report(void)
{
    printf("%d totals\n", total_count());
}
