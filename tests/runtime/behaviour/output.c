#include "scenario.h"

void print_number(enum stream stream, unsigned number)
{
    if (number >= 10)
        print_number(stream, number / 10);
    print(stream, (char[]){(char)('0' + number % 10), '\0'});
}

void say(const char *word)
{
    print(OUTPUT, word);
    print(OUTPUT, " ");
}

void fail_check(const char *condition, const char *file, int line)
{
    print(ERRORS, file);
    print(ERRORS, ":");
    print_number(ERRORS, (unsigned)line);
    print(ERRORS, ": failed: ");
    print(ERRORS, condition);
    print(ERRORS, "\n");
    quit(1);
}
