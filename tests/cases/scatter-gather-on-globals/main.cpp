#include <cstdio>
#include <cstdlib>
#include <sys/uio.h>
#include <unistd.h>

char kind[] = "PING", payload[] = "payload";
static char kind_in[5], payload_in[8];
iovec outgoing[] = {{kind, 4}, {payload, 7}};
iovec incoming[] = {{kind_in, 4}, {payload_in, 7}};

struct Loopback {
    int ends[2];

    Loopback()
    {
        if (pipe(ends) != 0)
            std::exit(2);
        echo();
    }

    ~Loopback()
    {
        kind[1] = 'O';
        echo();
    }

    void echo() const
    {
        long sent = writev(ends[1], outgoing, 2);
        long got = readv(ends[0], incoming, 2);
        std::printf("%ld, %ld: %s %s\n", sent, got, kind_in, payload_in);
    }
} loopback;

int main()
{
    loopback.echo();
}
