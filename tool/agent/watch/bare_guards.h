/* Statics without thread safety have no guard function to hook. The command names an instruction
   that runs only when one is initialized, and that gets a probe. */
#ifndef ONSET_AGENT_BARE_GUARDS_H
#define ONSET_AGENT_BARE_GUARDS_H

#include "recording.h"

/* No thread may have run the module's code yet. */
void bare_guards_add(const struct planned *guard);

#endif
