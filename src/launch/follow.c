#include "launch/follow.h"

#include "agent/recording.h"
#include "binary/error.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool follower_init(struct follower *follower, int recording_file, GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(command ? command : "");
    g_autofree char *installed =
        g_canonicalize_filename(ONSET_AGENT_FROM_BIN "/" AGENT_FILE_NAME, command ? folder : "/");
    *follower = (struct follower){
        g_steal_pointer(&installed),
        g_strdup_printf("/proc/%d/fd/%d", getpid(), recording_file),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, program_free),
    };
    if (!command)
        return fail(error, "/proc is not mounted");
    if (access(follower->agent_path, R_OK) != 0)
        return fail(error, "the agent is missing from this install: %s", follower->agent_path);
    /* The loader splits at colons, expands $NAME, and has room for only so much. */
    enum { LOADER_LIMIT = 255 };
    if (strpbrk(follower->agent_path, ":$") || strlen(follower->agent_path) >= LOADER_LIMIT)
        return fail(error,
                    "the loader cannot take a path that is this long, or has : or $ in it: %s",
                    follower->agent_path);
    return true;
}

void follower_clear(struct follower *follower)
{
    g_free(follower->agent_path);
    g_free(follower->recording_path);
    g_hash_table_unref(follower->programs);
}

const struct program *follower_inspect(struct follower *follower, const char *path,
                                       const char *preload, const char *library_path)
{
    struct stat status = {0};
    stat(path, &status);
    g_autofree char *key = g_strdup_printf(
        "%ju %ju %jd.%ld %s\n%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
        (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, preload, library_path);
    struct program *program = g_hash_table_lookup(follower->programs, key);
    if (!program) {
        program = program_inspect(path, preload, library_path);
        g_hash_table_insert(follower->programs, g_steal_pointer(&key), program);
    }
    return program;
}

GString *follower_variables(const struct follower *follower, const struct program *program)
{
    /* An auditing loader sizes each thread's block before it has seen the libraries, so they must
     * fit in what it keeps spare. Much more than they need would come out of every thread's stack.
     */
    enum { DEFAULT_SPARE = 512 };
    GString *variables = g_string_new(NULL);
    /* The loader reads every copy of a variable, so the program's own still count. */
    g_string_printf(variables,
                    ENVIRONMENT_RECORDING "%s%c" ENVIRONMENT_PADDING
                                          "%cLD_AUDIT=%s%c" ENVIRONMENT_TUNABLES
                                          "glibc.rtld.optional_static_tls=%" PRIu64 "%c",
                    follower->recording_path, 0, 0, follower->agent_path, 0,
                    DEFAULT_SPARE + program->static_tls, 0);
    return variables;
}
