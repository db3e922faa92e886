#include <cstdio>
#include <cstdlib>

using Mixer = int (*)(int, int);
extern Mixer mix_samples;

static int mix_sum(int a, int b)
{
    return a + b;
}

static int mix_mean(int a, int b)
{
    return (a + b) / 2;
}

int silence = mix_samples(128, 128);
Mixer mix_samples = std::getenv("DEMO_LOUD") ? mix_sum : mix_mean;

int main()
{
    std::printf("silence is %d\n", silence);
}
