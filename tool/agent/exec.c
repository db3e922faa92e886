/*
 * Follows a process into its next program. The command looks at that program, and answers with the
 * variables that load the agent there. Every exec and spawn of the C library ends in these three.
 *
 * This may run in the child of a vfork, so it leaves the agent's own memory as it was.
 */
#include "environment.h"
#include "hooks.h"
#include "log.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ADDED_VARIABLES = 4, VARIABLES_ON_STACK = 1024 };

struct exec {
    int directory;
    const char *path;
    char *const *arguments;
    int flags;
    int (*run)(const struct exec *exec, char *const *environment);
    any_function *original;
};

/* The command reaches the file through our entry in /proc. */
static char *write_path(char *to, const char *limit, const struct exec *exec, long process)
{
    if (exec->path[0] != '/') {
        to = append_number(append(to, limit, "/proc/"), limit, (unsigned long)process);
        if (exec->directory == AT_FDCWD)
            to = append(to, limit, "/cwd");
        else
            to = append_number(append(to, limit, "/fd/"), limit, (unsigned long)exec->directory);
        to = append(to, limit, exec->path[0] ? "/" : "");
    }
    return append(to, limit, exec->path);
}

static const struct record *announce(const struct exec *exec, char *const *environment,
                                     long process)
{
    enum { PREFIX_ROOM = 64 };
    const char *preload = environment_value(environment, "LD_PRELOAD=");
    const char *library_path = environment_value(environment, "LD_LIBRARY_PATH=");
    preload = preload ? preload : "";
    library_path = library_path ? library_path : "";

    size_t size = PREFIX_ROOM + strlen(exec->path) + strlen(preload) + strlen(library_path);
    struct record *request = log_begin(0, (uint64_t)process, 0, size);
    if (!request)
        return NULL;
    request->thread = (uint32_t)SYSTEM_CALL(gettid); /* exact even after a vfork, for ptrace */
    char *to = record_data(request);
    const char *limit = to + size;
    to = write_path(to, limit, exec, process);
    append(append(to + 1, limit, preload) + 1, limit, library_path);
    record_commit(request, RECORD_EXEC);
    return log_await_answer(request);
}

static int run_with(const struct exec *exec, const struct record *answer, char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    char *on_stack[VARIABLES_ON_STACK];
    size_t size = (ADDED_VARIABLES + count + 1) * sizeof(char *);
    char **extended = size <= sizeof on_stack ? on_stack : map_memory(size);
    if (!extended)
        return exec->run(exec, environment);

    /* Ours come first, so that the program's own tunables have the last word. */
    char *added = record_data(answer);
    for (size_t index = 0; index < ADDED_VARIABLES; index++, added += strlen(added) + 1)
        extended[index] = added;
    for (size_t index = 0; index <= count; index++)
        extended[ADDED_VARIABLES + index] = index < count ? environment[index] : NULL;
    int result = exec->run(exec, extended);
    if (extended != on_stack)
        SYSTEM_CALL(munmap, extended, size);
    return result;
}

static int follow(const struct exec *exec, char *const *environment)
{
    /* A search of PATH tries many files that are not there. Another onset may be starting it. */
    bool exists = exec->path && (!exec->path[0] ||
                                 SYSTEM_CALL(faccessat, exec->directory, exec->path, F_OK) == 0);
    if (!exists || !log_is_open() || environment_value(environment, ENVIRONMENT_RECORDING))
        return exec->run(exec, environment);

    long process = SYSTEM_CALL(getpid);
    const struct record *answer = announce(exec, environment, process);
    int result = answer ? run_with(exec, answer, environment) : exec->run(exec, environment);
    struct record *failure = log_begin(0, (uint64_t)process, 0, 0);
    if (failure) {
        failure->thread = (uint32_t)SYSTEM_CALL(gettid);
        record_commit(failure, RECORD_EXEC_FAILED);
    }
    return result;
}

typedef int execve_function(const char *, char *const *, char *const *);
typedef int execveat_function(int, const char *, char *const *, char *const *, int);
typedef int fexecve_function(int, char *const *, char *const *);

static int run_execve(const struct exec *exec, char *const *environment)
{
    return ((execve_function *)exec->original)(exec->path, exec->arguments, environment);
}

static int run_execveat(const struct exec *exec, char *const *environment)
{
    return ((execveat_function *)exec->original)(exec->directory, exec->path, exec->arguments,
                                                 environment, exec->flags);
}

static int run_fexecve(const struct exec *exec, char *const *environment)
{
    return ((fexecve_function *)exec->original)(exec->directory, exec->arguments, environment);
}

static int hook_execve(const char *path, char *const *arguments, char *const *environment,
                       FILLER fourth, FILLER fifth, any_function *original)
{
    return follow(&(struct exec){AT_FDCWD, path, arguments, 0, run_execve, original}, environment);
}

static int hook_execveat(int directory, const char *path, char *const *arguments,
                         char *const *environment, int flags, any_function *original)
{
    return follow(&(struct exec){directory, path, arguments, flags, run_execveat, original},
                  environment);
}

static int hook_fexecve(int file, char *const *arguments, char *const *environment, FILLER fourth,
                        FILLER fifth, any_function *original)
{
    return follow(&(struct exec){file, "", arguments, 0, run_fexecve, original}, environment);
}

static int run_directly(const struct exec *exec, char *const *environment)
{
    return (int)SYSTEM_CALL(execve, exec->path, exec->arguments, environment);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one = {0}, other = {0};
    return SYSTEM_CALL(stat, path, &one) == 0 && SYSTEM_CALL(stat, other_path, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

void exec_again(char *const *arguments, char *const *environment)
{
    static const char self[] = "/proc/self/exe";
    /* By the name that it was given, from which the process has its own. */
    struct exec exec = {
        AT_FDCWD, (const char *)environment_auxiliary(AT_EXECFN), arguments, 0, run_directly, NULL};
    if (!is_same_file(exec.path, self) && *arguments) {
        /* That is a script, and the kernel has put its interpreter's words in front. */
        do
            exec.arguments++;
        while (*exec.arguments && !is_equal(*exec.arguments, exec.path));
    }
    if (!*exec.arguments) {
        exec.path = self;
        exec.arguments = arguments;
    }
    follow(&exec, environment);
}

const struct hook exec_hooks[] = {
    {"execve", (any_function *)hook_execve},
    {"execveat", (any_function *)hook_execveat},
    {"fexecve", (any_function *)hook_fexecve},
    {NULL, NULL},
};
