#include "startup.h"

void *onset_startup_allocate(size_t size)
{
    void *memory = HeapAlloc(GetProcessHeap(), 0, size);
    while (!memory) {
        static const char message[] = "onset: no memory to start up or to record a destructor\n";
        uint32_t written;
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), message, sizeof message - 1, &written, NULL);
        TerminateProcess(GetCurrentProcess(), 3);
    }
    return memory;
}

void onset_handlers_push(struct handlers *stack, routine handler)
{
    if (stack->count == HANDLERS_PER_BLOCK) {
        struct handlers *full = onset_startup_allocate(sizeof *full);
        *full = *stack;
        stack->older = full;
        stack->count = 0;
    }
    stack->newest[stack->count++] = handler;
}

routine onset_handlers_pop(struct handlers *stack)
{
    if (stack->count == 0 && stack->older) {
        struct handlers *full = stack->older;
        *stack = *full;
        HeapFree(GetProcessHeap(), 0, full);
    }
    return stack->count > 0 ? stack->newest[--stack->count] : NULL;
}
