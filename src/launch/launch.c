#include "launch/launch.h"

#include "launch/follow.h"
#include "launch/inject.h"
#include "launch/signals.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_NS = 20 * 1000 * 1000, /* how long the command sleeps when nothing rings */
    STALL_NS = 100 * 1000,       /* and when a record is half written */
    PATIENCE_US = 1000 * 1000,   /* after which its writer is taken for dead */
};

enum { MIN_CAPACITY = 64 * 1024 };

struct launcher {
    const struct launch_options *options;
    struct run *run;
    struct follower follower;
    int64_t stalled_since, next_roll;
};

G_GNUC_PRINTF(3, 4) static bool fail_with(GError **error, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("onset-launch"), status,
                                                format, arguments));
    va_end(arguments);
    return false;
}

static bool fail_to_run(GError **error, const char *name, int cause)
{
    return fail_with(error, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                     name, g_strerror(cause));
}

/* ---- Requests ---- */

struct record *run_add_record(struct run *run, const struct record *like, const void *data,
                              size_t size)
{
    struct record *record = record_reserve(run->recording, (uint32_t)size);
    if (!record)
        return NULL;
    record->image = like ? like->image : 0;
    record->thread = like ? like->thread : 0;
    record->ticks = record_ticks();
    memcpy(record_data(record), data, size);
    return record;
}

void run_answer(struct run *run, struct record *request, const void *data, size_t size)
{
    struct record *answer = data ? run_add_record(run, NULL, data, size) : NULL;
    if (answer)
        record_commit(answer, RECORD_ANSWER);
    /* Release: pairs with the acquire in log_await_answer. */
    __atomic_store_n(&request->b, answer ? history_place(run->history, answer) : NO_ANSWER,
                     __ATOMIC_RELEASE);
    syscall(SYS_futex, &request->b, FUTEX_WAKE, 1);
}

static void answer_exec(struct launcher *launcher, struct record *request)
{
    /* Three strings, whatever the request holds. */
    g_autoptr(GString) strings = g_string_new_len(record_data(request), request->size);
    const char *path = g_string_append_len(strings, "\0\0", 2)->str;
    const char *preload = path + strlen(path) + 1;
    const struct program *program =
        follower_inspect(&launcher->follower, path, preload, preload + strlen(preload) + 1);

    struct history *history = launcher->run->history;
    struct unfollowed *exec = g_hash_table_lookup(history->execs, GSIZE_TO_POINTER(request->a));
    g_autofree char *real_path = realpath(path, NULL);
    if (real_path) {
        models_find(history->models, real_path);
        g_free(exec->path);
        exec->path = g_steal_pointer(&real_path);
    }
    g_autoptr(GError) error = NULL;
    if (program->obstacle)
        exec->reason = g_strdup(program->obstacle);
    else if (program->is_static && !inject_prepare((pid_t)request->thread, &error))
        exec->reason = g_strdup(error->message);

    g_autoptr(GString) variables = follower_variables(&launcher->follower, program);
    request->ticks = record_ticks(); /* the time spent here is not the program's */
    run_answer(launcher->run, request, exec->reason ? NULL : variables->str, variables->len);
}

/* Returns whether there were any. */
static bool read_records(struct launcher *launcher, bool impatient)
{
    const struct supervisor *supervisor = &launcher->options->supervisor;
    bool any = false;
    for (struct record *record; (record = history_read(launcher->run->history, impatient));
         any = true) {
        impatient = launcher->run->end_ticks != 0;
        if (record->kind == RECORD_EXEC && !record->b)
            answer_exec(launcher, record);
        else if (record->kind == RECORD_EXEC_FAILED)
            ptrace(PTRACE_INTERRUPT, record->thread, 0, 0); /* to let go of it, if it was static */
        if (supervisor->read)
            supervisor->read(supervisor->context, launcher->run, record);
    }
    return any;
}

/* ---- Waiting ---- */

static void collect_children(struct launcher *launcher)
{
    const struct supervisor *supervisor = &launcher->options->supervisor;
    struct run *run = launcher->run;
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (status == W_STOPCODE(SIGTRAP))
            read_records(launcher, false); /* what led up to it */
        bool handled =
            supervisor->stopped && supervisor->stopped(supervisor->context, run, child, status);
        if (WIFSTOPPED(status) && !handled) {
            inject_at_stop(child, status, launcher->follower.agent_path);
        } else if (!WIFSTOPPED(status) && child == run->pid) {
            run->status = status;
            run->end_ticks = record_ticks();
        }
    }
}

static void supervise(struct launcher *launcher)
{
    const struct supervisor *supervisor = &launcher->options->supervisor;
    struct run *run = launcher->run;
    for (;;) {
        /* Acquire: pairs with the release in log_await_answer. */
        uint32_t bell = __atomic_load_n(&run->recording->bell, __ATOMIC_ACQUIRE);
        collect_children(launcher);
        if (run->end_ticks)
            return;

        int64_t now = g_get_monotonic_time();
        bool any = read_records(launcher, now - launcher->stalled_since > PATIENCE_US);
        bool stalled = history_is_stalled(run->history);
        if (any || !stalled)
            launcher->stalled_since = g_get_monotonic_time();
        if (now >= launcher->next_roll) {
            history_take_roll(run->history);
            if (!stalled && supervisor->idle)
                supervisor->idle(supervisor->context, run);
            launcher->next_roll = now + QUIET_NS / 1000;
        }

        struct timespec timeout = {.tv_nsec = stalled ? STALL_NS : QUIET_NS};
        syscall(SYS_futex, &run->recording->bell, FUTEX_WAIT, bell, &timeout);
    }
}

/* ---- Starting ---- */

/* Returns the file, or -1. */
static int create_recording(const struct launch_options *options, struct run *run)
{
    /* A limit on the size of files holds for this one too. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t capacity = MIN(options->capacity, limit.rlim_cur);
    errno = EFBIG;
    int file = capacity >= MIN_CAPACITY ? memfd_create("onset-recording", MFD_CLOEXEC) : -1;
    void *memory = file >= 0 && ftruncate(file, (off_t)capacity) == 0
                       ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return -1;
    /* So that the program's first 25,000 records or so cost it few page faults. */
    run->recording = memset(memory, 0, MIN(capacity, 1 << 20));
    *run->recording = (struct recording){.capacity = capacity,
                                         .used = sizeof *run->recording,
                                         .command_pid = getpid(),
                                         .counts_faults = options->counts_faults,
                                         .checks = options->checks};
    run->history = history_new(run->recording, options->models);
    return file;
}

static GPtrArray *environment_with(const GString *variables)
{
    GPtrArray *environment = g_ptr_array_new();
    for (char *next = variables->str; next < variables->str + variables->len;
         next += strlen(next) + 1)
        g_ptr_array_add(environment, next);
    for (char **next = environ; *next; next++)
        g_ptr_array_add(environment, *next);
    g_ptr_array_add(environment, NULL);
    return environment;
}

/* The socket tells the child when to go on, and the parent why the exec failed. */
_Noreturn static void become_program(struct launcher *launcher, const char *path,
                                     const GPtrArray *environment, int socket)
{
    char go;
    if (read(socket, &go, 1) != 1)
        _exit(EXIT_ONSET_FAILED);
    signals_restore();
    struct record *exec = run_add_record(launcher->run, NULL, path, strlen(path));
    exec->a = (uint64_t)getpid();
    exec->b = NO_ANSWER;
    record_commit(exec, RECORD_EXEC);
    execvpe(path, launcher->options->arguments, (char *const *)environment->pdata);
    int cause = errno;
    _exit(write(socket, &cause, sizeof cause) < 0 ? EXIT_ONSET_FAILED : EXIT_CANNOT_RUN);
}

static bool start(struct launcher *launcher, const char *path, GError **error)
{
    const char *name = launcher->options->arguments[0];
    const char *preload = g_getenv("LD_PRELOAD");
    const char *library_path = g_getenv("LD_LIBRARY_PATH");
    const struct program *program = follower_inspect(
        &launcher->follower, path, preload ? preload : "", library_path ? library_path : "");
    if (program->obstacle)
        return fail_with(error, EXIT_ONSET_FAILED, "cannot watch %s: %s", name, program->obstacle);
    g_autoptr(GString) variables = follower_variables(&launcher->follower, program);
    g_autoptr(GPtrArray) environment = environment_with(variables);

    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_with(error, EXIT_ONSET_FAILED, "cannot start %s: %s", name, g_strerror(errno));
    fflush(NULL);
    signals_hold();
    pid_t pid = launcher->run->pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        become_program(launcher, path, environment, sockets[1]);
    }
    int cause = pid < 0 ? errno : 0;
    close(sockets[1]);
    g_autoptr(GError) refusal = NULL;
    if (pid > 0 && (!program->is_static || inject_prepare(pid, &refusal)) &&
        (write(sockets[0], "", 1) != 1 || read(sockets[0], &cause, sizeof cause) < 0))
        cause = errno;
    close(sockets[0]);
    if (!cause && !refusal) {
        signals_forward_to(pid, &launcher->run->recording->bell);
        return true;
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    signals_restore();
    return refusal
               ? fail_with(error, EXIT_ONSET_FAILED, "cannot watch %s: %s", name, refusal->message)
               : fail_to_run(error, name, cause);
}

/* As execvp searches: a file that cannot be run is the answer only if there is no better one. */
static char *find_program(const char *name)
{
    char *found = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    for (size_t i = 0; !found && *name && folders[i]; i++) {
        g_autofree char *path = g_build_filename(*folders[i] ? folders[i] : ".", name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            found = g_steal_pointer(&path);
    }
    return found;
}

static double monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static bool run_to_end(struct launcher *launcher, GError **error)
{
    struct run *run = launcher->run;
    const char *name = launcher->options->arguments[0];
    g_autofree char *path = find_program(name);
    if (!path)
        return fail_to_run(error, name, ENOENT);
    double first_ns = monotonic_ns();
    uint64_t first_ticks = record_ticks();
    run->agent_path = g_strdup(launcher->follower.agent_path);
    if (!start(launcher, path, error))
        return false;

    supervise(launcher);
    signals_protect_report();
    run->history->ns_per_tick =
        (monotonic_ns() - first_ns) / (double)(record_ticks() - first_ticks);
    /* Relaxed: it only spares the processes that live on some work. */
    __atomic_store_n(&run->recording->closed, true, __ATOMIC_RELAXED);
    read_records(launcher, true);
    history_close(run->history);
    if (run->history->processes->len > 0)
        return true;
    if (WIFSIGNALED(run->status))
        return fail_with(error, EXIT_ONSET_FAILED,
                         "%s was killed by signal %d (%s) before the agent started in it", name,
                         WTERMSIG(run->status), g_strsignal(WTERMSIG(run->status)));
    return fail_with(error, EXIT_ONSET_FAILED,
                     "%s ran, but the agent did not start in it: it needs Linux 4.14, /proc, and "
                     "room to map %" G_GUINT64_FORMAT " MB",
                     name, launcher->options->capacity >> 20);
}

struct run *launch(const struct launch_options *options, GError **error)
{
    struct run *run = g_new0(struct run, 1);
    struct launcher launcher = {options, run, .stalled_since = g_get_monotonic_time()};
    int file = create_recording(options, run);
    if (file < 0) {
        fail_with(error, EXIT_ONSET_FAILED, "no room for a recording: %s", g_strerror(errno));
        g_free(run);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    bool ran = follower_init(&launcher.follower, file, &cause)
                   ? run_to_end(&launcher, error)
                   : fail_with(error, EXIT_ONSET_FAILED, "%s", cause->message);
    follower_clear(&launcher.follower);
    close(file);
    if (!ran)
        g_clear_pointer(&run, run_free);
    return run;
}

void run_free(struct run *run)
{
    g_free(run->agent_path);
    history_free(run->history);
    munmap(run->recording, run->recording->capacity);
    g_free(run);
}
