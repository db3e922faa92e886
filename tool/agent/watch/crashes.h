/* A use of an unloaded library's variable shows as a crash, at any later time. So once a library
   has been unloaded, the agent stands in for the default action of SIGSEGV. */
#ifndef ONSET_AGENT_CRASHES_H
#define ONSET_AGENT_CRASHES_H

#include "system.h"

void crashes_await(void);

/* Around the program's own sigaction, which must find the action that it left. */
bool crashes_stand_down(int signal);
void crashes_stand_in(void);

#endif
