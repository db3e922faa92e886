/* Tells the loader where the module's thread-local storage and its callbacks are. */
#include "startup.h"

uint32_t _tls_index;

/* Compilers put their variables in .tls$, which sorts between these. */
__attribute__((section(".tls"))) char _tls_start;
__attribute__((section(".tls$ZZZ"))) char _tls_end;

TABLE(routine, "XL", __xl_a, __xl_z);

/* IMAGE_TLS_DIRECTORY. The linker adds the alignment to its last field. */
const struct {
    char *start, *end;
    uint32_t *index;
    const routine *callbacks; /* the loader stops at a null */
    uint32_t zero_fill, characteristics;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index, __xl_a + 1, 0, 0};

#ifdef __i386__
/* Where compiled code finds the thread's blocks, in its environment block. */
__asm__(".globl __tls_array\n__tls_array = 0x2c");
#endif
