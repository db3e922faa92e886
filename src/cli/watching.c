#include "cli/watching.h"

#include "binary/error.h"
#include "binary/lookup/debug_file.h"
#include "launch/signals.h"
#include "report/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool takes_value(const GOptionEntry *entries, const char *word)
{
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        bool named = word[1] == '-' ? strcmp(word + 2, entry->long_name) == 0
                                    : entry->short_name && strchr(word, entry->short_name);
        if (named && entry->arg != G_OPTION_ARG_NONE)
            return true;
    }
    return false;
}

/* GLib would go on to look at the program's own options, such as its --help. */
static int count_own_words(const GOptionEntry *entries, int argc, char **argv)
{
    int count = 1;
    while (count < argc && argv[count][0] == '-' && argv[count][1] &&
           strcmp(argv[count], "--") != 0)
        count += takes_value(entries, argv[count]) ? 2 : 1;
    return MIN(count, argc);
}

char **watching_parse(const struct usage *usage, int argc, char **argv, GError **error)
{
    /* A report is written in small pieces. */
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    int count = count_own_words(usage->entries, argc, argv);
    g_autofree char **own = g_new0(char *, (size_t)count + 1);
    memcpy(own, argv, (size_t)count * sizeof *own);
    char **program = argv + count + (g_strcmp0(argv[count], "--") == 0);

    g_set_prgname(usage->name);
    g_autoptr(GOptionContext) context = g_option_context_new("-- PROGRAM [ARGUMENT...]");
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_add_main_entries(context, usage->entries, NULL);
    if (!g_option_context_parse(context, &count, &own, error))
        return NULL;
    return *program || fail(error, "no program to run") ? program : NULL;
}

/* Through links, even if the file is yet to be made. */
static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    return g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

static bool check_writable(const char *path, const char *real, GError **error)
{
    if (!*path)
        return fail(error, "an output file's name is empty");
    if (g_file_test(real, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, "/"))
        return fail(error, "cannot write %s: %s", path, g_strerror(EISDIR));
    /* A regular file is replaced by renaming another. */
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *inside = g_strconcat(folder, "/.", NULL);
    bool special = access(path, F_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return access(special ? path : inside, W_OK) == 0 ||
           fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool watching_check_kept(const char *const *paths, size_t count, const char *input,
                         const char *role, GError **error)
{
    g_autofree char *real_input = input ? resolve(input) : NULL;
    for (size_t i = 0; input && i < count; i++) {
        g_autofree char *real = paths[i] ? resolve(paths[i]) : NULL;
        if (g_strcmp0(real, real_input) == 0 && g_file_test(real, G_FILE_TEST_IS_REGULAR))
            return fail(error, "a report would overwrite %s, which is %s", paths[i], role);
    }
    return true;
}

bool watching_check_outputs(const char *const *paths, size_t count, const char *program,
                            GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *found = g_find_program_in_path(program);
    if (!watching_check_kept(paths, count, found, "to be run", error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!paths[i] || strcmp(paths[i], "/dev/null") == 0)
            continue;
        bool is_stdout = strcmp(paths[i], "-") == 0;
        char *real = is_stdout ? g_strdup("-") : resolve(paths[i]);
        if (!g_hash_table_add(taken, real))
            return fail(error, "two reports cannot share %s",
                        is_stdout ? "standard output" : paths[i]);
        if (!is_stdout && !check_writable(paths[i], real, error))
            return false;
    }
    return true;
}

struct models *watching_models(char *const *directories)
{
    GPtrArray *all = debug_file_directories(directories);
    return models_new((const char *const *)g_ptr_array_free(all, false));
}

bool watching_write(const char *path, GString *text)
{
    g_autoptr(GError) error = NULL;
    bool written = write_output(path, text, &error);
    if (!written)
        print_error("%s", error->message);
    g_string_free(text, true);
    return written;
}

void watching_exit(int wait_status, bool written, bool passed)
{
    if (!written)
        wait_status = W_EXITCODE(EXIT_ONSET_FAILED, 0);
    else if (wait_status == 0 && !passed)
        wait_status = W_EXITCODE(EXIT_VERDICT, 0);
    signals_exit_as(wait_status);
}
