#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

alignas(65536) static unsigned char squares[65536];

static const char *try_overwrite()
{
    int zero = open("/dev/zero", O_RDONLY);
    long length = read(zero, squares, 16);
    close(zero);
    return length < 0 ? "sealed" : "writable";
}

struct Seal {
    Seal()
    {
        for (unsigned i = 0; i < sizeof squares; ++i)
            squares[i] = i * i;
        if (mprotect(squares, sizeof squares, PROT_READ) != 0)
            std::exit(2);
        std::printf("start: %s, %d\n", try_overwrite(), squares[9]);
    }

    ~Seal() { std::printf("exit: %s, %d\n", try_overwrite(), squares[11]); }
} seal;

int main()
{
    std::printf("main: %s, %d\n", try_overwrite(), squares[10]);
}
