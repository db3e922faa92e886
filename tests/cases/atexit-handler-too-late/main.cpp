#include <cstdio>
#include <cstdlib>
#include <vector>

std::vector<long> &timings()
{
    static std::vector<long> samples;
    return samples;
}

static void summarize()
{
    std::printf("last sample %ld\n", timings().back());
}

int main(int argc, char **)
{
    std::atexit(summarize);
    for (long i = 0; i < 8; i++)
        timings().push_back(10 * i + argc);
}
