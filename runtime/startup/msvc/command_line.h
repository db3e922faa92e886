/* The command line, split by the rules that Microsoft documents for C programs. */
#ifndef ONSET_COMMAND_LINE_H
#define ONSET_COMMAND_LINE_H

/* Ends with NULL, and is never freed. */
char **onset_split_command_line(const char *line, int *count);

/* What follows the program's name. */
char *onset_skip_program_name(char *line);

#endif
