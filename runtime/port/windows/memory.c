#include "port/port.h"

enum { EACCES = 13 };

void *onset_port_reserve(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void onset_port_release(void *memory, size_t size)
{
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

int onset_port_protect(void *pages, size_t size, enum onset_port_access access)
{
    uint32_t old;
    uint32_t protection = access == ONSET_PORT_READ_ONLY ? PAGE_READONLY : PAGE_READWRITE;
    return VirtualProtect(pages, size, protection, &old) ? 0 : EACCES;
}
