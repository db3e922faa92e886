#include <cstdio>
#include <cstdlib>

struct Hashes {
    static constexpr unsigned count = 25000000;
    unsigned values[count];

    explicit Hashes(unsigned state)
    {
        for (unsigned &value : values)
            value = state = state * 1664525 + 1013904223;
    }
};

Hashes hashes(std::getenv("DEMO_RESEED") ? 2 : 1);

int main()
{
    unsigned sum = 0;
    for (unsigned i = 0; i < Hashes::count; i += 4099)
        sum += hashes.values[i];
    std::printf("sum %u\n", sum);
}
