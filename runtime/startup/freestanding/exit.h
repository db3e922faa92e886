/* Exit handlers, as compilers register them. */
#ifndef ONSET_STARTUP_EXIT_H
#define ONSET_STARTUP_EXIT_H

#include <stddef.h>

int __cxa_atexit(void (*run)(void *), void *argument, void *module);
int __aeabi_atexit(void *argument, void (*run)(void *), void *module);
int __cxa_thread_atexit(void (*run)(void *), void *argument, void *module);
int atexit(void (*run)(void));
void __cxa_finalize(void *module);

/* The caller's thread-locals and then the statics, until none of either is left. */
void onset_run_exit_handlers(void);

#endif
