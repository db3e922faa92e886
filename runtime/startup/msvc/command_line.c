#include "command_line.h"

#include "startup.h"

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static const char *skip_blanks(const char *line)
{
    while (is_blank(*line))
        line++;
    return line;
}

/* In some code pages, a character's second byte can look like a backslash. */
static const char *copy_character(const char *line, char **out)
{
    size_t length = IsDBCSLeadByte((unsigned char)*line) && line[1] ? 2 : 1;
    for (size_t index = 0; out && index < length; index++)
        *(*out)++ = line[index];
    return line + length;
}

/* A path holds no quotes, so nothing in it escapes one. `out` may be NULL. */
static const char *copy_program_name(const char *line, char **out)
{
    for (bool quoted = false; *line && (quoted || !is_blank(*line));) {
        quoted ^= *line == '"';
        line = *line == '"' ? line + 1 : copy_character(line, out);
    }
    return line;
}

static const char *copy_argument(const char *line, char **out)
{
    for (bool quoted = false; *line && (quoted || !is_blank(*line));) {
        size_t backslashes = 0;
        while (line[backslashes] == '\\')
            backslashes++;
        line += backslashes;
        for (size_t kept = *line == '"' ? backslashes / 2 : backslashes; kept > 0; kept--)
            *(*out)++ = '\\';

        if (*line != '"') {
            if (backslashes == 0)
                line = copy_character(line, out);
        } else if (backslashes % 2 == 1) {
            line = copy_character(line, out);
        } else if (quoted && line[1] == '"') {
            line = copy_character(line + 1, out);
        } else {
            quoted = !quoted;
            line++;
        }
    }
    return line;
}

char **onset_split_command_line(const char *line, int *count)
{
    size_t length = 0;
    while (((const volatile char *)line)[length]) /* volatile, or the compiler would call strlen */
        length++;
    /* Each argument after the name takes at least two bytes, and none grows. */
    size_t most = length / 2 + 2;
    char **arguments = onset_startup_allocate(most * sizeof *arguments + length + 1);
    char *out = (char *)(arguments + most);
    for (*count = 0; *count == 0 || *line; line = skip_blanks(line)) {
        arguments[*count] = out;
        line = (*count)++ == 0 ? copy_program_name(line, &out) : copy_argument(line, &out);
        *out++ = '\0';
    }
    arguments[*count] = NULL;
    return arguments;
}

char *onset_skip_program_name(char *line)
{
    return line + (skip_blanks(copy_program_name(line, NULL)) - line);
}
