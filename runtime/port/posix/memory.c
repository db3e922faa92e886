#include "port/port.h"

#include <errno.h>
#include <sys/mman.h>

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

void *onset_port_reserve(size_t size)
{
    int saved_errno = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved_errno;
    return memory == MAP_FAILED ? NULL : memory;
}

void onset_port_release(void *memory, size_t size)
{
    munmap(memory, size);
}

int onset_port_protect(void *pages, size_t size, enum onset_port_access access)
{
    int saved_errno = errno;
    int protection = access == ONSET_PORT_READ_ONLY ? PROT_READ : PROT_READ | PROT_WRITE;
    int error = mprotect(pages, size, protection) == 0 ? 0 : errno;
    errno = saved_errno;
    return error;
}
