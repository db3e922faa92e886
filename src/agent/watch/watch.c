#include "watch.h"
#include "hooks.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
void watch_module_loaded(struct module *module) {}
void watch_module_unloaded(struct module *module) {}
void watch_initializers_begin(void) {}
void watch_initializers_end(struct module *module) {}
void watch_finalizers_begin(const struct module *module) {}
void watch_exit_begins(void) {}
void watch_routine_begins(enum routine_kind kind, uintptr_t function, uintptr_t frame) {}
void watch_routine_ended(void) {}
void watch_handler_ended(const struct record *registration) {}
void watch_guard_changed(void) {}
const struct hook watch_hooks[] = {{0, 0}};
