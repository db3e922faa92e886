#include "ids.h"

#include <cstdio>

extern int left_id;
int right_id();

static int main_id = ids.next++;

int main()
{
    std::printf("sum %d\n", left_id + right_id() + main_id);
}
