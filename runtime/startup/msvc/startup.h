/* What the parts of the start-up library share. Each module links its own copy. */
#ifndef ONSET_STARTUP_H
#define ONSET_STARTUP_H

#include "win32.h"

typedef void (*routine)(void);
typedef int (*checked_routine)(void);

/* The linker sorts the sections .CRT$NAME* by name, so A and Z enclose a table. */
#define TABLE(type, name, start, end)                                              \
    __attribute__((used, section(".CRT$" name "A"))) const type start[1] = {NULL}; \
    __attribute__((used, section(".CRT$" name "Z"))) const type end[1] = {NULL}

void _initterm(const routine *start, const routine *end);
int _initterm_e(const checked_routine *start, const checked_routine *end);
int atexit(routine handler);
_Noreturn void exit(int status);

enum { FAILED_TO_START = 255 }; /* an exit status */

/* Runs the C and C++ initializers, and then the caller's thread-locals'. False if a C one fails. */
bool onset_module_start(void);

/* Destroys the caller's thread-locals, and runs the exit handlers and the terminators. */
void onset_module_stop(void);

void WINAPI __dyn_tls_init(void *module, uint32_t reason, void *reserved);

/* Destroys the caller's thread-locals. */
void onset_destroy_thread_locals(void);

/* ---- A stack of handlers. All zero is empty, and an empty one holds no heap. ---- */

enum { HANDLERS_PER_BLOCK = 30 };

struct handlers {
    routine newest[HANDLERS_PER_BLOCK];
    size_t count;
    struct handlers *older;
};

/* Compiled code ignores a failure to register, so this reports one and ends the process. */
void onset_handlers_push(struct handlers *stack, routine handler);

/* NULL if there is none. */
routine onset_handlers_pop(struct handlers *stack);

void *onset_startup_allocate(size_t size);

#endif
