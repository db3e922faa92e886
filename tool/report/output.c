#include "report/output.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct console console_for(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    bool colour = isatty(fileno(stream)) && !(no_colour && *no_colour) &&
                  g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct console){stream, colour};
}

G_GNUC_PRINTF(3, 0)
static void print_styled(const struct console *console, enum style style, const char *format,
                         va_list arguments)
{
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_GOOD] = "1;32",
                                        [STYLE_WARNING] = "33",
                                        [STYLE_BAD] = "1;31"};
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = text_escape(raw, "");
    progress_erase();
    if (console->colour && style != STYLE_PLAIN)
        fprintf(console->stream, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, console->stream);
}

void console_print(const struct console *console, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_styled(console, style, format, arguments);
    va_end(arguments);
}

void console_end_line(const struct console *console)
{
    progress_erase();
    fputc('\n', console->stream);
}

void print_error(const char *format, ...)
{
    struct console console = {stderr, false};
    va_list arguments;
    va_start(arguments, format);
    progress_erase();
    fflush(stdout);
    fputs("onset: ", stderr);
    print_styled(&console, STYLE_PLAIN, format, arguments);
    console_end_line(&console);
    va_end(arguments);
}

char *format_location(struct location location)
{
    static char *here;
    if (!here) {
        g_autofree char *folder = g_get_current_dir();
        here = g_strconcat(folder, "/", NULL);
    }
    const char *file = location.file ? location.file : "";
    file += g_str_has_prefix(file, here) ? strlen(here) : 0;
    return location.line && *file ? g_strdup_printf("%s:%u", file, location.line) : g_strdup(file);
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static bool write_stream(FILE *stream, const char *name, const GString *text, GError **error)
{
    if (stream && fwrite(text->str, 1, text->len, stream) == text->len && fflush(stream) == 0)
        return true;
    return fail(error, "%s: %s", name, g_strerror(errno));
}

bool write_output(const char *path, const GString *text, GError **error)
{
    progress_erase();
    if (strcmp(path, "-") == 0)
        return write_stream(stdout, "standard output", text, error);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    /* Renaming over a device or a pipe would replace it. */
    if (exists && !S_ISREG(status.st_mode)) {
        FILE *stream = fopen(path, "w");
        bool written = write_stream(stream, path, text, error);
        if (stream)
            fclose(stream);
        return written;
    }
    g_autofree char *real = realpath(path, NULL); /* so that a link stays a link */
    if (g_file_set_contents_full(real ? real : path, text->str, (gssize)text->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 exists ? (int)(status.st_mode & 0777) : 0666, error))
        return true;
    g_prefix_error(error, "cannot write %s: ", path);
    return false;
}
