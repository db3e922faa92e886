#include "limits.h"

#include <cstdio>

extern int early_files;

static int late_files = limits.files;

int main()
{
    std::printf("%d, %d, %d change(s)\n", early_files, late_files, limits.changes);
}
