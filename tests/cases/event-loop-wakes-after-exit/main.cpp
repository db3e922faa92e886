#include <csignal>
#include <cstdio>
#include <map>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <thread>

static int bell = eventfd(0, 0);
static sem_t started, served;

static struct Shutdown {
    ~Shutdown()
    {
        eventfd_write(bell, 1);
        sem_wait(&served);
    }
} shutdown_step;

std::map<int, int> routes{{1, 2}};

static void serve(const std::map<int, int> *table)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    int poller = epoll_create1(0);
    epoll_event event{EPOLLIN, {}};
    epoll_ctl(poller, EPOLL_CTL_ADD, bell, &event);
    sem_post(&started);
    if (epoll_wait(poller, &event, 1, 100000) == 1)
        std::printf("%zu route(s)\n", table->size());
    sem_post(&served);
}

int main()
{
    sem_init(&started, 0, 0);
    sem_init(&served, 0, 0);
    std::thread(serve, &routes).detach();
    sem_wait(&started);
}
