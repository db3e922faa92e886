#include "scenario.h"

static struct scenario *scenarios;
static struct form *forms;
static const struct form *form;
static int attempt_counts[VARIABLES];

void (*in_initializer)(enum variable variable);
semaphore_t entered, proceed;
static semaphore_t all_met;

void add_scenario(struct scenario *scenario)
{
    scenario->next = scenarios;
    scenarios = scenario;
}

void add_form(struct form *added)
{
    added->next = forms;
    forms = added;
}

int attempts(enum variable variable)
{
    return count_of(&attempt_counts[variable]);
}

int initialize(enum variable variable)
{
    count_up(&attempt_counts[variable]);
    if (in_initializer)
        in_initializer(variable);
    return 100 + (int)variable;
}

void use(enum variable variable)
{
    CHECK(form->use[variable]() == 100 + (int)variable);
}

void *use_alpha(void *unused)
{
    use(ALPHA);
    return unused;
}

void meet(int count)
{
    static int arrived;
    if (count_up(&arrived) < count)
        await(&all_met);
    post(&all_met);
}

struct sleeper {
    void *(*run)(void *);
    void *argument;
    long id;
    semaphore_t started;
};

static void *announce_and_run(void *argument)
{
    struct sleeper *sleeper = argument;
    void *(*run)(void *) = sleeper->run;
    argument = sleeper->argument;
    sleeper->id = own_id();
    post(&sleeper->started);
    return run(argument);
}

thread_t start_and_see_asleep(void *(*run)(void *), void *argument)
{
    struct sleeper sleeper = {.run = run, .argument = argument};
    init_semaphore(&sleeper.started);
    thread_t thread = start(announce_and_run, &sleeper);
    await(&sleeper.started);
    while (!is_asleep(thread, sleeper.id))
        yield_now();
    return thread;
}

void pause_first_attempt(enum variable variable)
{
    if (variable == ALPHA && attempts(ALPHA) == 1) {
        post(&entered);
        await(&proceed);
    }
}

static bool applies(const struct scenario *scenario, const struct form *candidate)
{
    if (!(scenario->traits & EACH_FORM))
        return candidate == forms;
    return (scenario->traits & (SHARED | UNWINDS | CATCHES) & ~candidate->traits) == 0;
}

static void list(const struct scenario *scenario, const char *form_name)
{
    say(scenario->name);
    say(form_name);
    print_number(OUTPUT, (unsigned)scenario->signal);
    print(OUTPUT, " ");
    print(OUTPUT, scenario->pattern);
    print(OUTPUT, "\n");
}

static bool equal(const char *left, const char *right)
{
    for (; *left && *left == *right; left++)
        right++;
    return *left == *right;
}

/* behaviour [SCENARIO FORM]: runs one, or lists them all. */
int main(int argc, char **argv)
{
    init_semaphore(&entered);
    init_semaphore(&proceed);
    init_semaphore(&all_met);
    for (const struct scenario *scenario = scenarios; scenario; scenario = scenario->next) {
        for (form = forms; form; form = form->next) {
            const char *form_name = scenario->traits & EACH_FORM ? form->name : "-";
            if (!applies(scenario, form))
                continue;
            if (argc != 3) {
                list(scenario, form_name);
            } else if (equal(argv[1], scenario->name) && equal(argv[2], form_name)) {
                scenario->run();
                say("end");
                return 0;
            }
        }
    }
    return argc == 3;
}
