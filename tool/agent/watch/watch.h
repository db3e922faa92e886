/* The moments at which `check` starts and stops watching memory. Under `trace` they do nothing. */
#ifndef ONSET_AGENT_WATCH_H
#define ONSET_AGENT_WATCH_H

#include "log.h"
#include "module.h"

void watch_module_loaded(struct module *module);
void watch_module_unloaded(struct module *module);

/* Before each table of initializers, and after a module's last. */
void watch_initializers_begin(void);
void watch_initializers_end(struct module *module);

void watch_finalizers_begin(const struct module *module);
void watch_exit_begins(void);

/* `frame` is the top of the stack that the routine will use. */
void watch_routine_begins(uintptr_t function, uintptr_t frame);
void watch_routine_ended(void);
void watch_handler_ended(const struct record *registration);

void watch_guard_wanted(const void *guard);
void watch_guard_changed(void);

/* ---- Within this folder ---- */

/* The caller is the only thread of a new process. */
void watch_forked(void);
void probes_watch_fibers(const struct module *module);
void probes_add(const struct planned *guard);
void thread_locals_destroyed(const struct record *registration);

#endif
