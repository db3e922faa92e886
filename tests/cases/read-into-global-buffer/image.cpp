#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

char image_head[6000];

long read_image(char *into, unsigned long size)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    long got = read(fd, into, size);
    close(fd);
    if (got != static_cast<long>(size))
        std::abort();
    return got;
}

struct Signature {
    char bytes[4];
    Signature() { read_image(bytes, sizeof bytes); }
} signature;

char signature_letter()
{
    return signature.bytes[1];
}
