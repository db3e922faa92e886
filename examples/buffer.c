/* buffer WORD...: a thread for each word writes to its own buffer, which is flushed as it ends. */
#include <onset/onset.h>

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct buffer {
    FILE *stream;
    char *text;
    size_t size;
};

static int open_buffer(struct buffer *buffer)
{
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    return buffer->stream ? 0 : errno;
}

static void flush_buffer(struct buffer *buffer)
{
    fclose(buffer->stream);
    printf("a thread ended with \"%s\" in its buffer\n", buffer->text);
    free(buffer->text);
}

ONSET_THREAD_LOCAL(struct buffer, output, open_buffer, flush_buffer);

static void *shout(void *word)
{
    for (const unsigned char *letter = word; *letter && output(); letter++)
        fputc(toupper(*letter), output()->stream);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int index = 1; index < argc; index++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, shout, argv[index]) != 0)
            return 1;
    }
    pthread_exit(NULL);
}
