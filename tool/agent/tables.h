/* Puts the agent between a module's initializers and whoever runs them. */
#ifndef ONSET_AGENT_TABLES_H
#define ONSET_AGENT_TABLES_H

#include "module.h"

/* For a module that the loader has mapped and not yet relocated. */
void tables_hook_dynamic(struct module *module);

/* For an array that the program walks itself. `cell_of` gives the word that decides a slot's
   final value, which is that word plus `bias`. */
void tables_hook_in_place(struct module *module, enum table_kind kind, uintptr_t *slots,
                          size_t count, uintptr_t bias,
                          uintptr_t *(*cell_of)(const struct module *module, uintptr_t *slot));

/* For _init or _fini, which the program calls directly. */
void tables_hook_function(struct module *module, enum table_kind kind, uintptr_t entry);

#endif
