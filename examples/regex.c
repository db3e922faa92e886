/* regex FILE...: counts the C function definitions in each file, one thread a file. The threads
   share one regular expression, which the first to need it compiles. */
#include <onset/onset.h>

#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compile(regex_t *regex)
{
    puts("compiling the regex");
    return regcomp(regex, "^[a-z].*[ *][a-z_0-9]+\\([^;]*$", REG_EXTENDED | REG_NOSUB) ? EINVAL : 0;
}

ONSET_LAZY(regex_t, definition, compile, regfree);

struct job {
    pthread_t thread;
    const char *path;
    int matches;
    int error;
};

static void *count(void *argument)
{
    struct job *job = argument;
    FILE *file = definition() ? fopen(job->path, "r") : NULL;
    if (!file) {
        job->error = errno;
        return NULL;
    }
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) >= 0;)
        job->matches += regexec(definition(), line, 0, NULL, 0) == 0;
    free(line);
    fclose(file);
    return NULL;
}

int main(int argc, char **argv)
{
    struct job *jobs = calloc((size_t)argc, sizeof *jobs);
    int started = 1;
    for (; jobs && started < argc; started++) {
        jobs[started].path = argv[started];
        if (pthread_create(&jobs[started].thread, NULL, count, &jobs[started]) != 0)
            break;
    }
    bool failed = started < argc;
    for (int index = 1; index < started; index++) {
        struct job *job = &jobs[index];
        pthread_join(job->thread, NULL);
        if (job->error)
            fprintf(stderr, "%s: %s\n", job->path, strerror(job->error));
        else
            printf("%3d functions in %s\n", job->matches, job->path);
        failed |= job->error != 0;
    }
    free(jobs);
    return failed;
}
