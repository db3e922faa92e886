/* The constructors and destructors that the linker has gathered. */
#include "exit.h"

#include <onset/board.h>

typedef void (*routine)(void);

/* From the linker script. Only .init_array is required: a script that lacks it must not link. */
#define BOUND extern __attribute__((weak, visibility("hidden"))) const routine
BOUND __preinit_array_start[], __preinit_array_end[];
extern const routine __init_array_start[], __init_array_end[];
BOUND __fini_array_start[], __fini_array_end[];

/* The bounds are different objects to the compiler, so it may not compare them as pointers. */
static size_t length(const routine *start, const routine *end)
{
    return ((uintptr_t)end - (uintptr_t)start) / sizeof *start;
}

static void run_forwards(const routine *start, const routine *end)
{
    for (size_t index = 0; index < length(start, end); index++)
        start[index]();
}

void onset_start(void)
{
    run_forwards(__preinit_array_start, __preinit_array_end);
    run_forwards(__init_array_start, __init_array_end);
}

void onset_stop(void)
{
    onset_run_exit_handlers();
    for (size_t index = length(__fini_array_start, __fini_array_end); index-- > 0;) {
        __fini_array_start[index]();
        onset_run_exit_handlers();
    }
}
