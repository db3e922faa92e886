/* The functions of the C and C++ libraries that the agent steps into, in whichever module has them.
 */
#ifndef ONSET_AGENT_HOOKS_H
#define ONSET_AGENT_HOOKS_H

#include "module.h"

/* A hook takes its function's arguments, fillers up to five, and the original. See code_detour. */
struct hook {
    const char *name;
    any_function *function;
};

/* Each ends with a NULL name. */
extern const struct hook exit_hooks[], exec_hooks[], guard_hooks[], watch_hooks[];

/* Adds to the module's flags what could not be hooked. */
void hooks_install(struct module *module, const char *path);

bool exit_has_begun(void);

/* Starts this program anew, with variables that the command makes for it. Another program's may
   leave too little room for its thread-locals. Returns only on failure. */
void exec_again(char *const *arguments, char *const *environment);

/* Has a copy of libonset in the module report its variables. */
void guards_observe_onset(const struct module *module);

#endif
