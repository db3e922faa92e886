/* The order of teardown at exit and at the end of a thread. */
#include "scenario.h"

#include <limits.h>

struct named {
    const char *name;
};

static void say_name(struct named *object)
{
    say(object->name);
}

/* A variable that says its name when it dies, and evaluates `need` while it is initialized. */
#define NAMED(kind, variable, need, fini)            \
    static int init_##variable(struct named *object) \
    {                                                \
        (void)(need);                                \
        object->name = #variable;                    \
        return 0;                                    \
    }                                                \
    kind(struct named, variable, init_##variable, fini)

NAMED(ONSET_LAZY, base, 0, say_name);
NAMED(ONSET_LAZY, derived, base(), say_name);
NAMED(ONSET_LAZY, other, 0, say_name);
NAMED(ONSET_LAZY, immortal, 0, NULL);
NAMED(ONSET_THREAD_LOCAL, own_base, 0, say_name);
NAMED(ONSET_THREAD_LOCAL, own_derived, own_base(), say_name);
NAMED(ONSET_THREAD_LOCAL, own_other, 0, say_name);

static void say_handler(void)
{
    say("handler");
}

SCENARIO_PRINTS(statics_die_in_reverse_among_handlers, 0, "end other handler derived base ")
{
    derived();
    atexit(say_handler);
    other();
    base();
}

static void use_after_teardown(void)
{
    CHECK(ONSET_STATE(base) == ONSET_DESTROYED && ONSET_STATE(own_base) == ONSET_DESTROYED);
    CHECK(!base() && errno == ECANCELED);
    CHECK(!own_base() && errno == ECANCELED);
    say(immortal()->name);
}

SCENARIO_PRINTS(destroyed_is_not_handed_out, 0, "end own_base base immortal ")
{
    atexit(use_after_teardown);
    immortal();
    base();
    own_base();
}

static void say_and_use_other(struct named *object)
{
    say_name(object);
    other();
}

NAMED(ONSET_LAZY, late_user, 0, say_and_use_other);

SCENARIO_PRINTS(first_use_in_a_fini_dies_next, 0, "end late_user other base ")
{
    base();
    late_user();
}

SCENARIO_PRINTS(reset_moves_a_variable_in_the_order, 0, "base end base other ")
{
    base();
    other();
    ONSET_RESET(base);
    base();
}

SCENARIO_PRINTS(reset_variable_does_not_die_again, 0, "base own_base end ")
{
    base();
    own_base();
    ONSET_RESET(base);
    ONSET_RESET(own_base);
}

SCENARIO_PRINTS(thread_locals_die_before_statics, 0, "end own_derived own_base other base ")
{
    base();
    own_derived();
    other();
}

static void *use_thread_locals(void *mains)
{
    own_derived();
    own_other();
    ONSET_RESET(own_base);
    CHECK(own_base() != mains);
    say("returning");
    return NULL;
}

SCENARIO_PRINTS(thread_locals_die_with_their_thread, 0,
                "own_base returning own_base own_other own_derived end own_base ")
{
    join(start(use_thread_locals, own_base()));
}

static void say_and_use_own_other(struct named *object)
{
    say_name(object);
    own_other();
}

NAMED(ONSET_THREAD_LOCAL, own_late_user, 0, say_and_use_own_other);
NAMED(ONSET_LAZY, late_thread_user, 0, say_and_use_own_other);

static void *use_late_user(void *unused)
{
    own_base();
    own_late_user();
    return unused;
}

SCENARIO_PRINTS(thread_local_first_used_at_the_end_dies_next, 0,
                "own_late_user own_other own_base end ")
{
    join(start(use_late_user, NULL));
}

SCENARIO_PRINTS(thread_local_first_used_in_a_fini_dies, 0, "end late_thread_user own_other base ")
{
    base();
    late_thread_user();
}

static void use_own_base(void)
{
    own_base();
}

SCENARIO_PRINTS(thread_local_first_used_in_a_handler_dies, 0, "end own_base ")
{
    atexit(use_own_base);
}

static void *use_own_other(void *unused)
{
    own_other();
    return unused;
}

NAMED(ONSET_THREAD_LOCAL, own_user, base(), say_name);

static void use_own_user(void)
{
    own_user();
}

SCENARIO_PRINTS(late_thread_local_dies_before_what_it_used, 0, "own_other end own_user base ")
{
    join(start(use_own_other, NULL));
    base();
    atexit(use_own_user);
}

static void use_alpha_while_dying(struct named *object)
{
    use(ALPHA);
    say_name(object);
}

NAMED(ONSET_THREAD_LOCAL, own_retrier, 0, use_alpha_while_dying);

static void exit_from_first_attempt(enum variable variable)
{
    if (attempts(variable) == 1) {
        own_retrier();
        leave_thread();
    }
}

SCENARIO_PRINTS(fini_can_retry_what_its_thread_abandoned, EACH_FORM | SHARED, "own_retrier end ")
{
    in_initializer = exit_from_first_attempt;
    join(start(use_alpha, NULL));
}

static onset_once_t left_open;

static void leave_a_claim_open(struct named *object)
{
    CHECK(onset_once_begin(&left_open));
    say_name(object);
}

NAMED(ONSET_THREAD_LOCAL, own_quitter, 0, leave_a_claim_open);
NAMED(ONSET_THREAD_LOCAL, own_last_quitter, own_quitter(), leave_a_claim_open);

static void *use_quitters(void *unused)
{
    own_last_quitter();
    return unused;
}

SCENARIO_PRINTS(claim_that_a_fini_leaves_open_is_aborted, 0, "own_last_quitter own_quitter end ")
{
    join(start(use_quitters, NULL));
    CHECK(onset_once_state(&left_open) == ONSET_FRESH);
}

#if HAS_POSIX

static void *use_and_get_cancelled(void *unused)
{
    use_late_user(unused);
    post(&entered);
    await(&proceed);
    return unused;
}

SCENARIO_PRINTS(thread_locals_die_on_cancellation, 0, "own_late_user own_other own_base end ")
{
    thread_t thread = start(use_and_get_cancelled, NULL);
    await(&entered);
    pthread_cancel(thread);
    join(thread);
}

static void use_own_base_in_key_destructor(void *unused)
{
    (void)unused;
    own_base();
}

static void *set_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

SCENARIO_PRINTS(thread_local_first_used_in_a_key_destructor_dies, 0, "own_base end ")
{
    pthread_key_t key;
    pthread_key_create(&key, use_own_base_in_key_destructor);
    join(start(set_key, &key));
}

static void *exit_after_main(void *main_thread)
{
    join(*(thread_t *)main_thread);
    own_other();
    exit(0);
}

SCENARIO_PRINTS(main_thread_may_end_first, 0, "own_base own_other base ")
{
    static thread_t main_thread;
    main_thread = pthread_self();
    base();
    own_base();
    detach(start(exit_after_main, &main_thread));
    leave_thread();
}

static pthread_key_t lingering;

static void use_in_last_round(void *rounds)
{
    if (++*(int *)rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(lingering, rounds);
    else
        use(BETA);
}

static void *linger(void *rounds)
{
    pthread_setspecific(lingering, rounds);
    return NULL;
}

SCENARIO_PRINTS(last_key_destructor_does_not_spoil_the_next_thread, 0, "own_other end ")
{
    int rounds = 0;
    use(ALPHA);
    pthread_key_create(&lingering, use_in_last_round);
    join(start(linger, &rounds));
    join(start(use_own_other, NULL));
}

#endif
