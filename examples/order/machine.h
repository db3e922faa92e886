#ifndef MACHINE_H
#define MACHINE_H

#include <onset/onset.h>

struct machine {
    long cores;
};

ONSET_DECLARE_GLOBAL(struct machine, machine);

#endif
