#include <atomic>
#include <cstdio>
#include <pthread.h>

extern std::atomic<int> finished;
extern std::atomic<long> samples;
extern const char *sampler_name;

static void *sample(void *)
{
    for (int i = 0; i < 2000; ++i)
        ++samples;
    ++finished;
    return nullptr;
}

static long calibrate()
{
    pthread_t threads[2];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, sample, nullptr);
    while (finished != 2) {
    }
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    return samples;
}

static long calibrated = calibrate();

int main()
{
    std::printf("%s sampler: %ld\n", sampler_name, calibrated);
}
