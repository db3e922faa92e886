/* What each explored thread does, and what must be true as it does so. */
#include "explore.h"
#include "guard.h"

static void terminate(void)
{
    world.reported = true;
    end_thread();
}

static const struct onset_language language = {.terminate = terminate};

bool is_in_ring(int thread)
{
    int blocker = thread;
    for (int step = 0; step < MAX_THREADS; step++) {
        if (world.wants[blocker] == NOBODY || world.owner[world.wants[blocker]] == NOBODY)
            return false;
        blocker = world.owner[world.wants[blocker]];
        if (blocker == thread)
            return true;
    }
    return false;
}

static void disown_all(int thread)
{
    world.wants[thread] = NOBODY;
    for (int variable = 0; variable < MAX_VARIABLES; variable++)
        if (world.owner[variable] == thread)
            world.owner[variable] = NOBODY;
}

/* The execution goes on as the child: the other threads stop wherever they are. */
static void fork_here(void)
{
    (void)choose(1);
    for (int thread = 0; thread < MAX_THREADS; thread++) {
        if (thread != current) {
            world.status[thread] = ENDED;
            disown_all(thread);
        }
    }
    for (int variable = 0; variable < MAX_VARIABLES; variable++)
        world.successes[variable] = world.guards[variable].word == ONSET_GUARD_DONE;
    onset_guard_forked(onset_port_self());
}

static bool spend(int *budget)
{
    if (*budget == 0 || choose(2) == 0 || *budget == 0)
        return false;
    --*budget;
    return true;
}

static void use_all(const char *list);

static bool initialize(int variable)
{
    if (world.owner[variable] != NOBODY)
        violate("two owners");
    if (world.successes[variable] > 0)
        violate("second success");
    world.owner[variable] = current;

    use_all(scenario->needs[variable]);
    if (spend(&world.exits_left)) {
        disown_all(current);
        onset_guard_thread_ends(onset_port_self());
        end_thread();
    }
    bool succeeded = !spend(&world.failures_left);
    world.successes[variable] += succeeded;
    world.owner[variable] = NOBODY;
    return succeeded;
}

static void use(int variable)
{
    onset_once_t *guard = &world.guards[variable];
    for (;;) {
        world.wants[current] = variable;
        bool claimed = onset_guard_claim(guard, "variable", &language);
        world.wants[current] = NOBODY;
        if (!claimed)
            break;
        if (initialize(variable)) {
            onset_guard_publish(guard);
            break;
        }
        onset_guard_roll_back(guard);
    }
    if (world.successes[variable] != 1)
        violate("use before initialization");
}

static void use_all(const char *list)
{
    for (; list && *list; list++) {
        if (*list == '!')
            fork_here();
        else
            use(*list - 'A');
    }
}

void run_program(void)
{
    (void)choose(1);
    use_all(scenario->uses[current]);
    if (onset_claims_depth(onset_port_self()) != 0)
        violate("claim left behind");
    end_thread();
}
