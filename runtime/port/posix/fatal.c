#include "port/port.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void onset_port_begin_report(void)
{
    /* Neither a pending cancellation nor a closed pipe may replace the abort. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
}

void onset_port_write_error(const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        size -= (size_t)written;
    }
}

void onset_port_set_errno(int error)
{
    errno = error;
}

const char *onset_port_error_text(int error)
{
    return strerror(error);
}

void onset_port_abort(void)
{
    abort();
}
