#include "faults/checked_run.h"

#include "base/progress.h"
#include "faults/rules.h"
#include "faults/watchpoints.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static const uint64_t recording_capacity = UINT64_C(2) << 30;

struct supervision {
    struct findings *findings;
    struct checker *checker;
    GHashTable *watchpoints;
    void (*warn)(const char *text);
};

static struct checker *checker_of(struct supervision *supervision, const struct run *run)
{
    if (!supervision->checker)
        supervision->checker = checker_new(run->history, supervision->findings, run->agent_path);
    return supervision->checker;
}

static void on_record(void *context, struct run *run, struct record *record)
{
    struct supervision *supervision = context;
    struct checker *checker = checker_of(supervision, run);
    struct process *process = history_process_of(run->history, record);
    /* The terminal is the program's, except while that waits for its modules to be read. */
    bool keeps_waiting = record->kind == RECORD_PLAN && !run->end_ticks;
    if (keeps_waiting)
        progress_allow();
    g_autoptr(GArray) plan = checker_read(checker, record);
    if (keeps_waiting)
        progress_forbid();
    if (record->kind == RECORD_TLS_DEAD && process && !run->end_ticks)
        watchpoints_add(supervision->watchpoints, checker_scene(checker, process), record);
    if (record->kind == RECORD_TLS_DEAD || record->kind == RECORD_PLAN)
        run_answer(run, record, plan && plan->len ? plan->data : NULL,
                   plan ? plan->len * sizeof(struct planned) : 0);
}

static void on_idle(void *context, struct run *run)
{
    struct supervision *supervision = context;
    struct checker *checker = checker_of(supervision, run);
    for (unsigned i = 0; i < run->history->processes->len; i++) {
        struct process *process = run->history->processes->pdata[i];
        const char *suspicion = NULL;
        if (process_is_alive(process) &&
            hangs_examine(checker_scene(checker, process), &suspicion)) {
            kill(process->pid, SIGKILL);
            process->gone_ticks = record_ticks();
            checker->findings->ended++;
        }
        if (suspicion)
            supervision->warn(suspicion);
    }
}

static bool on_stop(void *context, struct run *run, pid_t thread, int status)
{
    return watchpoints_stopped(((struct supervision *)context)->watchpoints, run, thread, status);
}

/* NULL if it has all that the agent needs. */
static const char *what_kernel_lacks(void)
{
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) != 0)
        return "system call dispatch, which came in Linux 5.11";
    size_t size = (size_t)getpagesize();
    int file = memfd_create("onset-probe", MFD_CLOEXEC);
    void *page = mmap(NULL, size, PROT_NONE, MAP_PRIVATE, file, 0);
    void *moved = mremap(page, size, size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    munmap(page, size);
    munmap(moved, size);
    close(file);
    return moved == MAP_FAILED ? "MREMAP_DONTUNMAP for a file's pages, which came in Linux 5.13"
                               : NULL;
}

struct run *launch_checked(char *const *arguments, struct models *models, struct findings *findings,
                           void (*warn)(const char *text), GError **error)
{
    const char *lack = what_kernel_lacks();
    if (lack) {
        (void)fail_with(error, EXIT_ONSET_FAILED, "cannot check %s: this kernel lacks %s",
                        arguments[0], lack);
        return NULL;
    }
    struct supervision supervision = {findings, NULL, watchpoints_new(), warn};
    struct launch_options options = {.arguments = arguments,
                                     .models = models,
                                     .settings = {.capacity = recording_capacity, .checks = true},
                                     .supervisor = {on_record, on_idle, on_stop, &supervision}};
    struct run *run = launch(&options, error);
    progress_allow();
    if (run)
        checker_close(checker_of(&supervision, run));
    g_hash_table_unref(supervision.watchpoints);
    if (supervision.checker)
        checker_free(supervision.checker);
    return run;
}
