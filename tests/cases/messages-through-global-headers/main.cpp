#include <cstdio>
#include <cstdlib>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

static int ends[2];
static pollfd ready;
static char received[16];
static iovec piece = {received, sizeof received - 1};
static msghdr header;

static void *receive(void *)
{
    ready = {ends[0], POLLIN, 0};
    header.msg_iov = &piece;
    header.msg_iovlen = 1;
    int events = poll(&ready, 1, -1);
    long length = recvmsg(ends[0], &header, 0);
    std::printf("%d event, %ld bytes: %s\n", events, length, received);
    return nullptr;
}

static void exchange(const char *word)
{
    pthread_t thread;
    pthread_create(&thread, nullptr, receive, nullptr);
    send(ends[1], word, 4, 0);
    pthread_join(thread, nullptr);
}

struct Bus {
    Bus()
    {
        if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0)
            std::exit(2);
        exchange("join");
    }

    ~Bus() { exchange("part"); }
} bus;

int main()
{
    exchange("work");
}
