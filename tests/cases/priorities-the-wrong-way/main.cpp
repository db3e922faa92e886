#include <cstdio>

long reserve(long bytes);

struct Overlay {
    long offset;

    Overlay() : offset(reserve(64)) {}
};

Overlay overlay __attribute__((init_priority(1000)));

int main()
{
    std::printf("overlay at %ld, frame at %ld\n", overlay.offset, reserve(64));
}
