#include "scenario.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void print(enum stream stream, const char *text)
{
    FILE *file = stream == OUTPUT ? stdout : stderr;
    fputs(text, file);
    fflush(file);
}

void quit(int status)
{
    _exit(status);
}

thread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)512 * 1024);
    CHECK(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

void *join(thread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void detach(thread_t thread)
{
    pthread_detach(thread);
}

void leave_thread(void)
{
    pthread_exit(NULL);
}

void yield_now(void)
{
    sched_yield();
}

long own_id(void)
{
    return syscall(SYS_gettid);
}

bool is_asleep(thread_t thread, long id)
{
    (void)thread;
    char text[128];
    snprintf(text, sizeof text, "/proc/self/task/%ld/stat", id);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strstr(text, ") S ");
}

void init_semaphore(semaphore_t *semaphore)
{
    sem_init(semaphore, 0, 0);
}

void post(semaphore_t *semaphore)
{
    sem_post(semaphore);
}

void await(semaphore_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        CHECK(errno == EINTR);
}
