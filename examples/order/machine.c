#include "machine.h"

#include <stdio.h>
#include <unistd.h>

static int probe(struct machine *found)
{
    found->cores = sysconf(_SC_NPROCESSORS_ONLN);
    printf("machine has %ld cores; ", found->cores);
    return 0;
}

ONSET_DEFINE_GLOBAL(struct machine, machine, probe, NULL);
