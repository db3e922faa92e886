#include <pthread.h>
#include <semaphore.h>

sem_t started, events;
int cleaned;

static void clean_up(void *count)
{
    ++*(int *)count;
}

void *watch(void *argument)
{
    pthread_cleanup_push(clean_up, &cleaned);
    sem_post(&started);
    sem_wait(&events);
    pthread_cleanup_pop(0);
    return argument;
}
