/* The C entry points of the state machine. Built with -fexceptions, so that its cleanup runs
   whatever the caller was built with. */
#include "guard.h"

static const struct onset_language language_c = {.terminate = onset_port_abort};

struct attempt {
    onset_once_t *unfinished;
    struct onset_port_cancel_hook on_cancel;
};

static void roll_back_cancelled(void *once)
{
    onset_guard_roll_back(once);
}

static inline void leave(struct attempt *attempt)
{
    onset_port_pop_cancel_hook(&attempt->on_cancel);
    if (ONSET_UNLIKELY_(attempt->unfinished))
        onset_guard_roll_back(attempt->unfinished);
}

int onset_once_run_(onset_once_t *once, int (*init)(void *), void *arg, const char *label)
{
    if (!onset_guard_claim(once, label, &language_c))
        return 0;

    __attribute__((cleanup(leave))) struct attempt attempt = {.unfinished = once};
    onset_port_push_cancel_hook(&attempt.on_cancel, roll_back_cancelled, once);
    int error = init(arg);
    if (ONSET_LIKELY_(error == 0)) {
        attempt.unfinished = NULL;
        onset_guard_publish(once);
    }
    return error;
}

bool onset_once_claim_(onset_once_t *once, const char *label)
{
    return onset_guard_claim(once, label, &language_c);
}

void onset_once_done(onset_once_t *once)
{
    onset_guard_publish(once);
}

void onset_once_abort(onset_once_t *once)
{
    onset_guard_roll_back(once);
}

enum onset_state onset_once_state(const onset_once_t *once)
{
    return onset_guard_state(once);
}

void onset_once_reset(onset_once_t *once)
{
    onset_guard_reset(once, &language_c);
}
