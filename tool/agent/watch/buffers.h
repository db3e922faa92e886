/* Opens the watched pages that a system call will use, since the kernel would fail on them, and
   records what it reads and writes there. Callers hold pages_lock. */
#ifndef ONSET_AGENT_BUFFERS_H
#define ONSET_AGENT_BUFFERS_H

#include "pages.h"
#include "x86_64/context.h"

struct buffers {
    struct pin pins[12];
    size_t count;
    uintptr_t output; /* the buffer that the call fills with as many bytes as it returns, or 0 */
};

void buffers_open(struct buffers *buffers, const ucontext_t *context, long number,
                  const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS]);
void buffers_close(const struct buffers *buffers, const ucontext_t *context, long result);

#endif
