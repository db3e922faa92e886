#include <atomic>
#include <csignal>
#include <cstdio>
#include <future>
#include <poll.h>
#include <semaphore.h>
#include <string>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <thread>
#include <unistd.h>

std::string title(40, 't');

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, spare = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static sem_t semaphore;
static pthread_t main_thread;
static timespec far_off;
static int sockets[2];
static char byte;

static void stay_in_once()
{
    pthread_once(&once, [] { pause(); });
}

static void (*const ways[])() = {
    [] { pause(); },
    [] { sleep(100000); },
    [] { poll(nullptr, 0, -1); },
    [] { select(0, nullptr, nullptr, nullptr, nullptr); },
    [] { pthread_mutex_lock(&mutex); },
    [] { pthread_mutex_timedlock(&mutex, &far_off); },
    [] { pthread_mutex_lock(&spare), pthread_cond_wait(&condition, &spare); },
    [] { pthread_mutex_lock(&spare), pthread_cond_timedwait(&condition, &spare, &far_off); },
    [] { pthread_rwlock_rdlock(&shared); },
    [] { pthread_rwlock_wrlock(&shared); },
    [] { pthread_barrier_wait(&barrier); },
    [] { pthread_join(main_thread, nullptr); },
    stay_in_once,
    stay_in_once,
    [] { sem_wait(&semaphore); },
    [] { sem_timedwait(&semaphore, &far_off); },
    [] { recv(sockets[0], &byte, 1, 0); },
    [] { byte = static_cast<char>(read(sockets[0], &byte, 1)); },
    [] { (new std::promise<void>)->get_future().wait(); },
    [] {
        iovec vector{&byte, 1};
        byte = static_cast<char>(readv(sockets[0], &vector, 1));
    },
    [] {
        epoll_event event;
        epoll_wait(epoll_create1(0), &event, 1, -1);
    },
    [] {
        sigset_t awaited;
        sigemptyset(&awaited);
        sigwaitinfo(&awaited, nullptr);
    },
};

static bool is_asleep(int thread)
{
    char path[64], state = 0;
    std::snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    if (std::FILE *file = std::fopen(path, "r")) {
        if (std::fscanf(file, "%*s %*s %c", &state) != 1)
            state = 0;
        std::fclose(file);
    }
    return state == 'S';
}

int main()
{
    main_thread = pthread_self();
    far_off.tv_sec = time(nullptr) + 100000;
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&shared);
    pthread_barrier_init(&barrier, nullptr, 2);
    sem_init(&semaphore, 0, 0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    for (auto way : ways) {
        static std::atomic<int> id;
        id = 0;
        std::thread([way] {
            id = gettid();
            way();
        }).detach();
        while (!is_asleep(id))
            std::this_thread::yield();
    }
    std::puts("all asleep");
}
