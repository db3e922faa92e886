#include "faults/checked_run.h"

#include "base/progress.h"
#include "faults/checker.h"
#include "faults/evidence/handlers.h"
#include "faults/evidence/live.h"
#include "faults/roll_call.h"
#include "faults/rules/rules.h"

#include <signal.h>

static const uint64_t recording_capacity = UINT64_C(2) << 30;

struct supervision {
    struct findings *findings;
    struct checker *checker;
    void (*warn)(const char *text);
};

static struct checker *checker_of(struct supervision *supervision, const struct run *run)
{
    if (!supervision->checker)
        supervision->checker = checker_new(run->history, supervision->findings, run->agent_path);
    return supervision->checker;
}

static void answer_plan(struct run *run, struct scene *scene, struct record *request)
{
    /* The terminal is the program's, except while that waits for its modules to be read. */
    if (!run->end_ticks)
        progress_allow();
    g_autoptr(GArray) plan = request->detail == PLAN_START ? startup_plan(scene, request)
                                                           : teardown_plan(scene, request);
    progress_forbid();
    bool is_empty = !plan || plan->len == 0;
    run_answer(run, request, !is_empty && live_has_threads(run->history, scene->process),
               is_empty ? NULL : plan->data, is_empty ? 0 : plan->len * sizeof(struct planned));
}

static void answer_roll_call(struct run *run, struct scene *scene, struct record *request)
{
    g_autoptr(GArray) places = g_array_sized_new(false, false, sizeof(struct sleeper_place), 1);
    enum roll_verdict verdict = roll_call_answer(scene, request, places);
    run_answer(run, request, verdict, places->data, places->len * sizeof(struct sleeper_place));
}

static void answer_code(struct run *run, const struct scene *scene, struct record *request)
{
    struct range area = {0};
    bool is_known = live_area(run->history, scene->process, request->a, "r?x?", &area);
    struct code_range code = {area.start, area.start + area.size};
    run_answer(run, request, 0, is_known ? &code : NULL, sizeof code);
}

static void answer_thread_local(struct run *run, struct scene *scene, struct record *request)
{
    struct subject subject = thread_local_destroyed(scene, request->a);
    struct planned variable = {subject.range.start, subject.range.size, 0, 0};
    run_answer(run, request, 0, subject.mapping ? &variable : NULL, sizeof variable);
}

static void on_record(void *context, struct run *run, struct record *record)
{
    struct checker *checker = checker_of(context, run);
    struct process *process = history_process_of(run->history, record);
    struct scene *scene = process ? checker_scene(checker, process) : NULL;
    bool is_request = record->kind >= RECORD_PLAN && record->kind <= RECORD_THREAD_LOCAL;
    if (is_request && (!scene || (run->is_over && record->kind != RECORD_PLAN)))
        run_answer(run, record, 0, NULL, 0);
    else if (record->kind == RECORD_PLAN)
        answer_plan(run, scene, record);
    else if (record->kind == RECORD_ROLL_CALL)
        answer_roll_call(run, scene, record);
    else if (record->kind == RECORD_CODE)
        answer_code(run, scene, record);
    else if (record->kind == RECORD_THREAD_LOCAL)
        answer_thread_local(run, scene, record);
    else if (scene)
        checker_read(scene, record);
}

static void on_idle(void *context, struct run *run)
{
    struct supervision *supervision = context;
    struct checker *checker = checker_of(supervision, run);
    for (unsigned i = 0; i < run->history->processes->len; i++) {
        struct process *process = run->history->processes->pdata[i];
        const char *suspicion = NULL;
        if (process_is_alive(process) && process_outer_pid(run->history, process) > 0 &&
            hangs_examine(checker_scene(checker, process), &suspicion)) {
            kill(process_outer_pid(run->history, process), SIGKILL);
            process->gone_ticks = record_ticks();
            checker->findings->ended++;
        }
        if (suspicion)
            supervision->warn(suspicion);
    }
}

struct run *launch_checked(char *const *arguments, struct models *models, struct findings *findings,
                           void (*warn)(const char *text), GError **error)
{
    struct supervision supervision = {findings, NULL, warn};
    struct launch_options options = {
        .arguments = arguments,
        .models = models,
        .settings = {.capacity = recording_capacity,
                     .checks = true,
                     .translates_main = g_getenv("ONSET_TRANSLATE_MAIN") != NULL},
        .supervisor = {on_record, on_idle, &supervision},
        .awaits_survivors = true};
    struct run *run = launch(&options, error);
    progress_allow();
    if (run)
        checker_close(checker_of(&supervision, run));
    if (supervision.checker)
        checker_free(supervision.checker);
    return run;
}
