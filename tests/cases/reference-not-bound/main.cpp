#include "units.h"

#include <cstdio>

static int ruler_marks = 2 * active_units.per_metre;

int main()
{
    std::printf("%d %s\n", ruler_marks, active_units.length);
}
