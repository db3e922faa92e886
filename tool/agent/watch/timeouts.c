#include "timeouts.h"

#include "pages.h"

#include <linux/futex.h>

enum { MILLISECOND = 1000000, SECOND = 1000000000, LONGEST_SECONDS = 1000000000 };

static int64_t now(void)
{
    struct timespec time = {0};
    SYSTEM_CALL(clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timeout locate(long number, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    switch (number) {
    case SYS_nanosleep:
        return (struct timeout){.argument = 0};
    case SYS_clock_nanosleep:
        return (struct timeout){.argument = arguments[1] & TIMER_ABSTIME ? -1 : 2};
    case SYS_rt_sigtimedwait:
        return (struct timeout){.argument = 2};
    case SYS_epoll_pwait2:
        return (struct timeout){.argument = 3};
    case SYS_futex:
        return (struct timeout){.argument =
                                    ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT ? 3 : -1};
    case SYS_poll:
        return (struct timeout){.argument = 2, .in_milliseconds = true};
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (struct timeout){.argument = 3, .in_milliseconds = true};
    default:
        return (struct timeout){.argument = -1};
    }
}

struct timeout timeout_of(long number, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    struct timeout timeout = locate(number, arguments);
    uintptr_t value = timeout.argument < 0 ? 0 : arguments[timeout.argument];
    struct timespec span = {-1, 0};
    if (timeout.in_milliseconds && (int)value >= 0)
        span = (struct timespec){(int)value / 1000, (long)((int)value % 1000) * MILLISECOND};
    else if (!timeout.in_milliseconds && value)
        read_memory(&span, pages_view(value), sizeof span);
    if (span.tv_sec < 0 || span.tv_sec > LONGEST_SECONDS || span.tv_nsec < 0 ||
        span.tv_nsec >= SECOND)
        return (struct timeout){.argument = -1};
    timeout.deadline = now() + span.tv_sec * SECOND + span.tv_nsec;
    return timeout;
}

void timeout_shorten(struct timeout *timeout, uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    int64_t left = timeout->deadline - now();
    left = left > 0 ? left : 0;
    timeout->left = (struct timespec){left / SECOND, left % SECOND};
    arguments[timeout->argument] = timeout->in_milliseconds
                                       ? (uintptr_t)((left + MILLISECOND - 1) / MILLISECOND)
                                       : (uintptr_t)&timeout->left;
}
