#include <cstdio>
#include <pthread.h>
#include <thread>

struct Histogram {
    long buckets[500] = {};
    ~Histogram() { *static_cast<volatile long *>(buckets) = -1; }
};

thread_local Histogram histogram;
static pthread_key_t key;

static void report(void *bucket)
{
    std::printf("%ld\n", *static_cast<long *>(bucket));
}

int main()
{
    pthread_key_create(&key, report);
    for (int left = 300; left-- > 0;) {
        std::thread([left] {
            histogram.buckets[499]++;
            if (left == 0)
                pthread_setspecific(key, &histogram.buckets[499]);
        }).join();
    }
}
