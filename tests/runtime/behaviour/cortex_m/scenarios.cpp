// What only a target without an operating system has: interrupts, and fixed capacities.
#include "boot.h"
#include "scenario.h"

#include <onset/board.h>

extern "C" {
int __cxa_atexit(void (*run)(void *), void *argument, void *module);
int __cxa_thread_atexit(void (*run)(void *), void *argument, void *module);
void __cxa_finalize(void *module);
int __cxa_guard_acquire(int *guard);
void __cxa_guard_release(int *guard);
void __cxa_guard_abort(int *guard);
}

#define MET "^onset: interrupt met a running initializer\\n"

static void interrupt_and_use_alpha(variable)
{
    interrupt([] { use(ALPHA); });
}

SCENARIO_DIES(interrupt_meets_the_thread_beneath_it, EACH_FORM, SIGABRT, MET)
{
    in_initializer = interrupt_and_use_alpha;
    use(ALPHA);
}

static void pause_another_thread_in_alpha()
{
    in_initializer = pause_first_attempt;
    start(use_alpha, nullptr);
    await(&entered);
}

SCENARIO_DIES(interrupt_meets_another_thread, EACH_FORM | SHARED, SIGABRT, MET)
{
    pause_another_thread_in_alpha();
    interrupt_and_use_alpha(ALPHA);
}

SCENARIO_DIES(masked_thread_does_not_wait, EACH_FORM | SHARED, SIGABRT, MET)
{
    pause_another_thread_in_alpha();
    (void)onset_board_lock();
    use(ALPHA);
}

SCENARIO(interrupt_may_initialize_and_use, EACH_FORM)
{
    use(GAMMA);
    in_initializer = [](variable which) {
        if (which == ALPHA)
            interrupt([] { use(BETA), use(GAMMA); });
    };
    use(ALPHA);
    use(BETA);
    CHECK(attempts(ALPHA) == 1 && attempts(BETA) == 1 && attempts(GAMMA) == 1);
}

static thread_t first_thread;

SCENARIO(scheduler_may_start_inside_an_initializer, EACH_FORM | SHARED)
{
    in_initializer = [](variable) { first_thread = start_and_see_asleep(use_alpha, nullptr); };
    use(ALPHA);
    join(first_thread);
    CHECK(attempts(ALPHA) == 1);
}

// What compiled code does after a throw. There is no C++ library here to throw with.
SCENARIO(guard_abort_hands_over_to_a_waiter, 0)
{
    static int guard;
    CHECK(__cxa_guard_acquire(&guard));
    thread_t waiter = start_and_see_asleep(
        [](void *unused) {
            CHECK(__cxa_guard_acquire(&guard));
            __cxa_guard_release(&guard);
            return unused;
        },
        nullptr);
    __cxa_guard_abort(&guard);
    join(waiter);
    CHECK(guard == 1 && !__cxa_guard_acquire(&guard));
}

static void say_argument(void *word)
{
    say(static_cast<const char *>(word));
}

static void at_unload(const char *word, void *module)
{
    __cxa_atexit(say_argument, const_cast<char *>(word), module);
}

SCENARIO_PRINTS(finalize_runs_one_module_once, 0, "north2 north1 end south2 south1 ")
{
    static char north, south;
    at_unload("north1", &north);
    at_unload("south1", &south);
    at_unload("north2", &north);
    at_unload("south2", &south);
    __cxa_finalize(&north);
    __cxa_finalize(&north);
}

// Each fills its capacity, which must work, and then takes one more.
#define PAST(capacity) "^full onset: past " #capacity "\\n"

template <class Take> static void overfill(int capacity, Take take)
{
    for (int index = 0; index < capacity; index++)
        take(index);
    print(ERRORS, "full ");
    take(capacity);
}

static onset_once_t onces[ONSET_MAX_NESTING + ONSET_MAX_THREADS];

SCENARIO_DIES(nesting_has_a_capacity, 0, SIGABRT, PAST(ONSET_MAX_NESTING))
{
    overfill(ONSET_MAX_NESTING, [](int index) { CHECK(onset_once_begin(&onces[index])); });
}

static void *claim_and_stay(void *once)
{
    CHECK(onset_once_begin(static_cast<onset_once_t *>(once)));
    await(&proceed);
    return nullptr;
}

SCENARIO_DIES(threads_have_a_capacity, 0, SIGABRT, PAST(ONSET_MAX_THREADS))
{
    overfill(ONSET_MAX_THREADS - 1,
             [](int index) { start_and_see_asleep(claim_and_stay, &onces[index]); });
}

SCENARIO_DIES(exit_handlers_have_a_capacity, 0, SIGABRT, PAST(ONSET_MAX_EXIT_HANDLERS))
{
    __cxa_finalize(nullptr);
    overfill(ONSET_MAX_EXIT_HANDLERS, [](int) { at_unload("", nullptr); });
}

SCENARIO_DIES(thread_exit_handlers_have_a_capacity, 0, SIGABRT,
              PAST(ONSET_MAX_THREAD_EXIT_HANDLERS))
{
    overfill(ONSET_MAX_THREAD_EXIT_HANDLERS,
             [](int) { __cxa_thread_atexit(say_argument, nullptr, nullptr); });
}
