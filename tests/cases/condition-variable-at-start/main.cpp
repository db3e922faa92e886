#include <cstdio>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int turn;

static void *take_turns(void *side)
{
    pthread_mutex_lock(&lock);
    for (int round = 0; round < 50; ++round) {
        while (turn % 2 != (side != nullptr))
            pthread_cond_wait(&changed, &lock);
        ++turn;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return nullptr;
}

static void handshake()
{
    pthread_t peer;
    pthread_create(&peer, nullptr, take_turns, &peer);
    take_turns(nullptr);
    pthread_join(peer, nullptr);
    std::printf("turn %d\n", turn);
}

struct Link {
    Link() { handshake(); }

    ~Link() { handshake(); }
} uplink;

int main()
{
    handshake();
}
