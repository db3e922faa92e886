#include "port/port.h"

_Noreturn void abort(void);

void onset_port_begin_report(void) {}

void onset_port_write_error(const char *bytes, size_t size)
{
    void *stream = GetStdHandle(STD_ERROR_HANDLE);
    uint32_t written;
    while (size > 0 && WriteFile(stream, bytes, (uint32_t)size, &written, NULL) && written > 0) {
        bytes += written;
        size -= written;
    }
}

void onset_port_abort(void)
{
    abort();
}

#ifdef _MSC_VER
_Noreturn void onset_abort(void);

/* For a program without a C runtime. The status is the one that abort gives. */
void onset_abort(void)
{
    for (;;)
        TerminateProcess(GetCurrentProcess(), 3);
}
FALL_BACK("abort", "onset_abort")
#endif
