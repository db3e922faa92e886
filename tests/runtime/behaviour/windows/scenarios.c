/* What only Windows has. */
#include "calls.h"
#include "scenario.h"

static void *use_alpha_and_keep_last_error(void *unused)
{
    SetLastError(1234);
    use(ALPHA);
    CHECK(GetLastError() == 1234);
    return unused;
}

SCENARIO(last_error_is_kept, EACH_FORM | SHARED)
{
    in_initializer = pause_first_attempt;
    thread_t owner = start(use_alpha_and_keep_last_error, NULL);
    await(&entered);
    thread_t waiter = start_and_see_asleep(use_alpha_and_keep_last_error, NULL);
    post(&proceed);
    join(owner);
    join(waiter);
}
