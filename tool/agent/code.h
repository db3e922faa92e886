/* Code that the agent writes at run time. Callers hold the loader's lock, or have one thread. */
#ifndef ONSET_AGENT_CODE_H
#define ONSET_AGENT_CODE_H

#include "system.h"

typedef void any_function(void);

/* A parameter that only brings the next one into its register. */
#define FILLER __attribute__((unused)) long

enum { BINDING_SIZE = 24 };

/* Zeroed, writable and executable, within reach of a jump from `near` if that is not 0. */
void *code_allocate(size_t size, uintptr_t near);

/* Whole pages of fresh address space, within reach of a jump from `near`. NULL on failure. */
void *code_map_near(uintptr_t near, size_t size, int protection);

/* Holds some back for that, before an allocator reserves the gigabytes around a library. */
void code_keep_room_near(uintptr_t near);

/* Makes `binding` a function that is `function` with `context` as its sixth argument. */
void code_bind(uint8_t binding[BINDING_SIZE], any_function *function, const void *context);

/*
 * Diverts every call of the function at `entry` to `hook`, whose sixth argument is then a way to
 * call the original. No thread may be running it. False if its first instructions cannot move.
 *
 * Patching the definition catches the calls that patching imports would miss: those from inside
 * its own module, with -fno-plt, and in static executables.
 */
bool code_detour(uintptr_t entry, any_function *hook);

/* Has `probe` hit each time that the instruction at `site` is about to run. It must be long enough
   for a jump to replace it, and no thread may be running it. */
struct probe;
bool code_probe(uintptr_t site, const struct probe *probe);

#endif
