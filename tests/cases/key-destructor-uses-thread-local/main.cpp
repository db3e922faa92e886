#include <cstdio>
#include <pthread.h>

struct Stats {
    int events = 0;

    ~Stats() { std::printf("flushed %d event(s)\n", events); }
};

thread_local Stats thread_stats;
static pthread_key_t connection;

static void close_connection(void *)
{
    std::printf("closing is event %d\n", ++thread_stats.events);
}

static void *serve(void *client)
{
    ++thread_stats.events;
    pthread_setspecific(connection, client);
    return nullptr;
}

int main()
{
    pthread_key_create(&connection, close_connection);
    int client = 0;
    pthread_t thread;
    pthread_create(&thread, nullptr, serve, &client);
    pthread_join(thread, nullptr);
}
