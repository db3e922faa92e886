#include <cstdio>
#include <cstdlib>

struct Session {
    long history[40];
    long open;
    Session() : open(std::getenv("DEMO_CLOSED") ? 0 : 1)
    {
        for (long &entry : history)
            entry = open;
    }
    ~Session() { std::printf("closing %ld\n", history[0]); }
};

thread_local Session session;

static struct Audit {
    ~Audit() { std::printf("open %ld\n", session.open); }
} audit;

int main()
{
    return int(session.open) - 1;
}
