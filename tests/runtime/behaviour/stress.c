/* Real threads, in numbers. */
#include "scenario.h"

static int arrived;

static void *arrive_and_use_alpha(void *unused)
{
    count_up(&arrived);
    return use_alpha(unused);
}

SCENARIO(a_crowd_on_one_variable, EACH_FORM | SHARED)
{
    static thread_t crowd[CROWD];
    in_initializer = pause_first_attempt;
    for (int index = 0; index < CROWD; index++)
        crowd[index] = start(arrive_and_use_alpha, NULL);
    while (count_of(&arrived) < CROWD)
        yield_now();
    post(&proceed);
    for (int index = 0; index < CROWD; index++)
        join(crowd[index]);
    CHECK(attempts(ALPHA) == 1);
}

enum { RACERS = 2, BATCH = 16, MEET_EVERY = 1024 };

static struct race {
    onset_once_t once;
    int attempts;
} races[RACES];

static int at_gate;
static int meetings;

/* Every seventh race fails at first. */
static int attempts_needed(const struct race *race)
{
    return (race - races) % 7 == 0 ? 2 : 1;
}

static int attempt(void *argument)
{
    struct race *race = argument;
    int index = (int)(race - races);
    while (index % MEET_EVERY == 0 && count_of(&meetings) <= index / MEET_EVERY)
        yield_now();
    return ++race->attempts < attempts_needed(race);
}

/* Without a gate one racer would pull ahead, and the other would find everything done. */
static void pass_gate(int gate)
{
    count_up(&at_gate);
    for (int spins = 0; count_of(&at_gate) < RACERS * (gate + 1); spins++)
        if (spins > 1000)
            yield_now();
}

/* Racers that share one core might never meet by chance. So now and then the rival holds back until
   an attempt has begun, and that attempt waits for it. */
static void meet_during_attempt(struct race *race)
{
    while (onset_once_state(&race->once) != ONSET_RUNNING)
        yield_now();
    count_up(&meetings);
}

static void *run_races(void *is_rival)
{
    for (int index = 0; index < RACES; index++) {
        struct race *race = &races[index];
        if (index % BATCH == 0)
            pass_gate(index / BATCH);
        if (is_rival && index % MEET_EVERY == 0)
            meet_during_attempt(race);
        while (onset_once(&race->once, attempt, race) != 0) {
        }
        CHECK(race->attempts == attempts_needed(race));
    }
    return NULL;
}

SCENARIO(many_races, 0)
{
    thread_t rival = start(run_races, races);
    run_races(NULL);
    join(rival);
}

enum { GRAPH = 2000, CLIMBERS = 7, RUN = HAS_SYSTEM ? 100 : 8 };

static struct node {
    onset_once_t once;
    int depth;
} nodes[GRAPH];

/* Each node needs the two before it, and yields in between: many waits, and never a ring. */
static int build_node(void *argument)
{
    struct node *node = argument;
    CHECK(node->depth == 0);
    for (int back = 2; back > 0 && (node - nodes) % RUN >= back; back--) {
        yield_now();
        CHECK(onset_once(&node[-back].once, build_node, &node[-back]) == 0);
    }
    node->depth = (node - nodes) % RUN < 2 ? (int)(node - nodes) % RUN + 1 : node[-1].depth + 1;
    return 0;
}

static void *climb(void *argument)
{
    for (int index = *(int *)argument; index < GRAPH; index += 23) {
        CHECK(onset_once(&nodes[index].once, build_node, &nodes[index]) == 0);
        CHECK(nodes[index].depth == index % RUN + 1);
    }
    return NULL;
}

SCENARIO(nested_waits_raise_no_false_ring, 0)
{
    static int firsts[CLIMBERS] = {0, 3, 6, 9, 12, 15, 18};
    thread_t climbers[CLIMBERS];
    for (int index = 0; index < CLIMBERS; index++)
        climbers[index] = start(climb, &firsts[index]);
    for (int index = 0; index < CLIMBERS; index++)
        join(climbers[index]);
}
