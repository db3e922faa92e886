/* Compilers call these for the scenarios' own code. Onset needs none of them. */
#include <stddef.h>

void *memset(void *target, int value, size_t size)
{
    for (volatile char *byte = target; size > 0; size--)
        *byte++ = (char)value;
    return target;
}

void *memcpy(void *target, const void *source, size_t size)
{
    for (size_t index = 0; index < size; index++)
        ((volatile char *)target)[index] = ((const char *)source)[index];
    return target;
}

#define ALIAS(name, parameters, call) \
    void name parameters              \
    {                                 \
        call;                         \
    }
#define EACH_ALIGNMENT(name, parameters, call) \
    ALIAS(name, parameters, call) ALIAS(name##4, parameters, call) ALIAS(name##8, parameters, call)

EACH_ALIGNMENT(__aeabi_memclr, (void *target, size_t size), memset(target, 0, size))
EACH_ALIGNMENT(__aeabi_memcpy, (void *target, const void *source, size_t size),
               memcpy(target, source, size))
