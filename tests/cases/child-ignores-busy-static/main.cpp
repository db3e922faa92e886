#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t indexing, child_done;

static int build_index()
{
    sem_post(&indexing);
    sem_wait(&child_done);
    return 40;
}

int index_size()
{
    static int size = build_index();
    return size;
}

int helper_code()
{
    static int code = std::getenv("DEMO_FAIL") ? 9 : 5;
    return code;
}

static void *preload(void *)
{
    index_size();
    return nullptr;
}

int main()
{
    sem_init(&indexing, 0, 0);
    sem_init(&child_done, 0, 0);
    pthread_t thread;
    pthread_create(&thread, nullptr, preload, nullptr);
    sem_wait(&indexing);
    pid_t child = fork();
    if (child == 0)
        _exit(helper_code());
    int status = 0;
    waitpid(child, &status, 0);
    sem_post(&child_done);
    std::printf("helper %d, index %d\n", WEXITSTATUS(status), index_size());
    pthread_join(thread, nullptr);
}
