/* What compiled code refers to unasked. Each is a default, which a real definition replaces. */
#include "startup.h"

void *onset_memset(void *target, int value, size_t size);
void *onset_memmove(void *target, const void *source, size_t size);
int onset_memcmp(const void *left, const void *right, size_t size);

/* The pointers are volatile, or the compiler would turn each loop back into the call. */

void *onset_memset(void *target, int value, size_t size)
{
    for (volatile char *byte = target; size > 0; size--)
        *byte++ = (char)value;
    return target;
}
FALL_BACK("memset", "onset_memset")

void *onset_memmove(void *target, const void *source, size_t size)
{
    volatile char *to = target;
    const char *from = source;
    bool forwards = (uintptr_t)target - (uintptr_t)source >= size;
    for (size_t done = 0; done < size; done++) {
        size_t index = forwards ? done : size - 1 - done;
        to[index] = from[index];
    }
    return target;
}
FALL_BACK("memmove", "onset_memmove")
FALL_BACK("memcpy", "onset_memmove")

int onset_memcmp(const void *left, const void *right, size_t size)
{
    const volatile unsigned char *first = left;
    const unsigned char *second = right;
    for (size_t index = 0; index < size; index++)
        if (first[index] != second[index])
            return first[index] - second[index];
    return 0;
}
FALL_BACK("memcmp", "onset_memcmp")

/* Code that uses floating point names the first, and type information points to the second, which
   is type_info's table of virtual functions. Nothing reads either. */
const void *const onset_placeholder = NULL;
FALL_BACK("_fltused", "onset_placeholder")
#pragma comment(linker, "/alternatename:??_7type_info@@6B@=" ONSET_SYMBOL_("onset_placeholder"))

#ifdef __x86_64__
/* Before a frame of rax bytes is made, touches its pages in order, so that the stack grows. It may
   change r10 and r11 alone. */
__asm__(".globl onset_probe_stack\n"
        "onset_probe_stack:\n"
        "    lea 8(%rsp), %r10\n"
        "    mov %r10, %r11\n"
        "    sub %rax, %r11\n"
        "1:  sub $4096, %r10\n"
        "    cmp %r11, %r10\n"
        "    cmovb %r11, %r10\n"
        "    testb $0, (%r10)\n"
        "    cmp %r11, %r10\n"
        "    ja 1b\n"
        "    ret");
FALL_BACK("__chkstk", "onset_probe_stack")
#endif
