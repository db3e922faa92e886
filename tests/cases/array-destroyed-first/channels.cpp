#include <cstdio>
#include <cstdlib>

struct Channel {
    int sent;

    Channel() : sent(std::getenv("DEMO_FROM_ONE") ? 1 : 0) {}

    ~Channel() { std::printf("closed after %d\n", sent); }
};

static Channel channels[3];

void send_on(int channel, const char *text)
{
    std::printf("message %d: %s\n", ++channels[channel].sent, text);
}
