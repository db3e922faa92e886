/* Initializers that wait for themselves, and some that only look as if they did. */
#include "scenario.h"

static int ring_size;

static void use_next(enum variable variable)
{
    use((variable + 1) % ring_size);
}

static void meet_and_use_next(enum variable variable)
{
    meet(ring_size);
    use_next(variable);
}

static void *use_numbered(void *number)
{
    use(*(enum variable *)number);
    return NULL;
}

static enum variable numbers[] = {ALPHA, BETA, GAMMA};

SCENARIO_DIES(recursion, EACH_FORM, SIGABRT,
              "^onset: recursive.*\\n  thread \\d+ is initializing \\S*alpha.*\\n"
              "    which is initializing \\S*beta.*\\n    which is initializing \\S*gamma.*\\n"
              "    which needs \\S*alpha")
{
    ring_size = 3;
    in_initializer = use_next;
    join(start(use_alpha, NULL));
}

static void reenter_beta(enum variable variable)
{
    (void)variable;
    use(BETA);
}

SCENARIO_DIES(recursion_leaves_out_what_is_not_in_it, EACH_FORM, SIGABRT,
              "^onset: recursive.*\\n  thread \\d+ is initializing \\S*beta.*\\n"
              "    which needs \\S*beta")
{
    in_initializer = reenter_beta;
    use(ALPHA);
}

static void run_ring(int size)
{
    ring_size = size;
    in_initializer = meet_and_use_next;
    for (int index = 1; index < size; index++)
        start(use_numbered, &numbers[index]);
    use(ALPHA);
}

#define LINK(from, to) "(?=[\\s\\S]*initializing \\S*" from ".*\\n    which waits for \\S*" to ")"
#define ONE_REPORT "(?![\\s\\S]*onset:)"

SCENARIO_DIES(ring_of_two, EACH_FORM | SHARED, SIGABRT,
              "^onset: deadlock: 2 threads" LINK("alpha", "beta") LINK("beta", "alpha") ONE_REPORT)
{
    run_ring(2);
}

SCENARIO_DIES(ring_of_three, EACH_FORM | SHARED, SIGABRT,
              "^onset: deadlock: 3 threads" LINK("alpha", "beta") LINK("beta", "gamma")
                  LINK("gamma", "alpha") ONE_REPORT)
{
    run_ring(3);
}

static void use_previous(enum variable variable)
{
    pause_first_attempt(variable);
    if (variable != ALPHA)
        use(variable - 1);
}

SCENARIO(chain_is_no_ring, EACH_FORM | SHARED)
{
    in_initializer = use_previous;
    thread_t first = start(use_alpha, NULL);
    await(&entered);
    thread_t second = start_and_see_asleep(use_numbered, &numbers[BETA]);
    thread_t third = start_and_see_asleep(use_numbered, &numbers[GAMMA]);
    post(&proceed);
    join(first);
    join(second);
    join(third);
    CHECK(attempts(ALPHA) == 1 && attempts(BETA) == 1 && attempts(GAMMA) == 1);
}

#if HAS_SYSTEM

enum { MANY = 1000 };
static onset_once_t *links;

static void *hold_link_and_need_next(void *argument)
{
    onset_once_t *link = argument;
    CHECK(onset_once_begin(link));
    meet(MANY);
    CHECK(!onset_once_begin(&links[(link - links + 1) % MANY]));
    return NULL;
}

SCENARIO_DIES(ring_of_a_thousand, 0, SIGABRT,
              "^onset: deadlock: 1000 threads.*\\n(  thread .*\\n.*the guard at 0x.*\\n){1000}$")
{
    links = calloc(MANY, sizeof *links);
    for (int index = 1; index < MANY; index++)
        start(hold_link_and_need_next, &links[index]);
    hold_link_and_need_next(links);
}

static int enter_next_link(void *argument)
{
    onset_once_t *next = &links[((onset_once_t *)argument - links + 1) % MANY];
    return onset_once(next, enter_next_link, next);
}

SCENARIO_DIES(recursion_a_thousand_deep, 0, SIGABRT,
              "^onset: recursive.*\\n(.* is initializing .*\\n){1000}    which needs ")
{
    links = calloc(MANY, sizeof *links);
    (void)onset_once(links, enter_next_link, links);
}

SCENARIO_DIES(nesting_has_a_limit, 0, SIGABRT, "^onset: .* more than a million initializers")
{
    links = calloc(1000001, sizeof *links);
    for (int index = 0; index < 1000000; index++)
        CHECK(onset_once_begin(&links[index]));
    CHECK(!onset_once_begin(&links[1000000]));
}

/* More claims than the limit on nesting, a few at a time. Some are always open, and the ones that
   are open at the end are left to the end of the thread. */
static void *overlap_claims(void *unused)
{
    enum { CLAIMS = 1100000, OPEN = 40 };
    uint32_t random = 1;
    for (int index = 0; index < OPEN; index++)
        CHECK(onset_once_begin(&links[index]));
    for (int count = 0; count < CLAIMS; count += 2) {
        random = random * 1664525 + 1013904223;
        onset_once_t *pair = &links[(random >> 16) % (OPEN - 1)];
        onset_once_abort(&pair[0]);
        onset_once_abort(&pair[1]);
        CHECK(onset_once_begin(&pair[0]) && onset_once_begin(&pair[1]));
    }
    return unused;
}

SCENARIO(ended_claims_do_not_count_towards_the_limit, 0)
{
    links = calloc(MANY, sizeof *links);
    join(start(overlap_claims, NULL));
    for (int index = 0; index < MANY; index++)
        CHECK(onset_once_state(&links[index]) == ONSET_FRESH);
}

SCENARIO_DIES(recursion_among_ended_claims, 0, SIGABRT, "^onset: recursive")
{
    links = calloc(MANY, sizeof *links);
    CHECK(onset_once_begin(&links[0]));
    for (int index = 1; index < MANY; index++) {
        CHECK(onset_once_begin(&links[index]));
        onset_once_done(&links[index - 1]);
    }
    CHECK(!onset_once_begin(&links[MANY - 1]));
}

#endif

SCENARIO_DIES(garbage_is_reported, 0, SIGABRT,
              "^onset: \\S*garbage\\S* was not zeroed.* 0xdeadbeef\\n")
{
    static onset_once_t garbage = {0xdeadbeef};
    CHECK(!onset_once_begin(&garbage));
}
