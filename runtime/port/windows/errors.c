/* Apart from the rest, so that the guards need no C runtime. */
#include "port/port.h"

char *strerror(int error);

void onset_port_set_errno(int error)
{
    *_errno() = error;
}

const char *onset_port_error_text(int error)
{
    return strerror(error);
}
