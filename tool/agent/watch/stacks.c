#include "stacks.h"

#include "module.h"
#include "pages.h"

#include <signal.h>

static struct {
    uintptr_t start, end;
} static_stacks[16]; /* guarded by pages_lock; the oldest give way */
static size_t static_stack_count;

void stacks_note(uintptr_t start, size_t size)
{
    if (size == 0 || !module_at(start))
        return;
    size_t index = static_stack_count++ % COUNT_OF(static_stacks);
    static_stacks[index].start = start;
    static_stacks[index].end = start + size;
}

void stacks_note_own(void)
{
    enum { LIKELY_DEPTH = 64 * 1024 };
    stack_t stack = {0};
    SYSTEM_CALL(sigaltstack, NULL, &stack);
    stacks_note((uintptr_t)stack.ss_sp, stack.ss_size);
    stacks_note((uintptr_t)__builtin_frame_address(0), LIKELY_DEPTH);
}

void stacks_spare(void)
{
    stacks_note_own();
    for (size_t index = 0; index < COUNT_OF(static_stacks); index++)
        pages_leave_alone(static_stacks[index].start, static_stacks[index].end);
}
