#include "inbox.h"

#include <cstdio>
#include <unistd.h>

static long receive_greeting()
{
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], "hello", 5) != 5)
        return -1;
    return read(ends[0], inbox.bytes, 5);
}

static long received = receive_greeting();

int main()
{
    std::printf("%ld bytes: [%s]\n", received, inbox.bytes);
}
