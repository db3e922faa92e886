/*
 * The guards of Microsoft's C++ ABI. epoch.h has the contract.
 *
 * These four symbols stay in one object file, and no other name of a C runtime's joins them: the
 * linker then never takes the runtime's own file for them, and has nothing to clash with.
 */
#include "epoch.h"

void _Init_thread_header(onset_once_t *guard);
void _Init_thread_footer(onset_once_t *guard);
void _Init_thread_abort(onset_once_t *guard);

__thread int32_t _Init_thread_epoch = ONSET_FIRST_EPOCH;

/* std::terminate, under the name that the Universal CRT exports. */
void terminate(void);
FALL_BACK("terminate", "onset_port_abort")

static const struct onset_language language_msvc = {.terminate = terminate, .has_epochs = true};

void _Init_thread_header(onset_once_t *guard)
{
    onset_epoch_enter(guard, &_Init_thread_epoch, &language_msvc);
}

void _Init_thread_footer(onset_once_t *guard)
{
    onset_epoch_publish(guard, &_Init_thread_epoch);
}

void _Init_thread_abort(onset_once_t *guard)
{
    onset_guard_roll_back(guard);
}
