#include "scenario.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct scenario *scenarios;
static struct form *forms;
static const struct form *form;
static int attempt_counts[VARIABLES];

void (*in_initializer)(enum variable variable);
sem_t entered, proceed;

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

void fail_check(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

void say(const char *word)
{
    printf("%s ", word);
    fflush(stdout);
}

/* The counts are relaxed, so that they hide no race from ThreadSanitizer. */
int attempts(enum variable variable)
{
    return __atomic_load_n(&attempt_counts[variable], __ATOMIC_RELAXED);
}

int initialize(enum variable variable)
{
    __atomic_fetch_add(&attempt_counts[variable], 1, __ATOMIC_RELAXED);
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

pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)512 * 1024);
    CHECK(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

struct sleeper {
    void *(*run)(void *);
    void *argument;
    long id;
};

static void *announce_and_run(void *argument)
{
    struct sleeper *sleeper = argument;
    void *(*run)(void *) = sleeper->run;
    argument = sleeper->argument;
    /* Release: pairs with the acquire in start_and_see_asleep. */
    __atomic_store_n(&sleeper->id, syscall(SYS_gettid), __ATOMIC_RELEASE);
    return run(argument);
}

static bool is_asleep(long id)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/self/task/%ld/stat", id);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strstr(text, ") S ");
}

pthread_t start_and_see_asleep(void *(*run)(void *), void *argument)
{
    struct sleeper sleeper = {run, argument, 0};
    pthread_t thread = start(announce_and_run, &sleeper);
    for (long id; !(id = __atomic_load_n(&sleeper.id, __ATOMIC_ACQUIRE)) || !is_asleep(id);)
        sched_yield();
    return thread;
}

void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        CHECK(errno == EINTR);
}

void pause_first_attempt(enum variable variable)
{
    if (variable == ALPHA && attempts(ALPHA) == 1) {
        sem_post(&entered);
        await(&proceed);
    }
}

void expect_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static bool applies(const struct scenario *scenario, const struct form *candidate)
{
    if (!(scenario->traits & EACH_FORM))
        return candidate == forms;
    return (scenario->traits & (SHARED | UNWINDS | CATCHES) & ~candidate->traits) == 0;
}

/* behaviour [SCENARIO FORM]: runs one, or lists them all. */
int main(int argc, char **argv)
{
    sem_init(&entered, 0, 0);
    sem_init(&proceed, 0, 0);
    for (const struct scenario *scenario = scenarios; scenario; scenario = scenario->next) {
        for (form = forms; form; form = form->next) {
            const char *form_name = scenario->traits & EACH_FORM ? form->name : "-";
            if (!applies(scenario, form))
                continue;
            if (argc != 3) {
                printf("%s\t%s\t%d\t%s\n", scenario->name, form_name, scenario->signal,
                       scenario->pattern);
            } else if (strcmp(argv[1], scenario->name) == 0 && strcmp(argv[2], form_name) == 0) {
                scenario->run();
                say("end");
                return 0;
            }
        }
    }
    return argc == 3;
}
