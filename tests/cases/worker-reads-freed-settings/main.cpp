#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

struct Signal {
    std::mutex lock;
    std::condition_variable changed;
    int step = 0;

    void reach(int next, int awaited)
    {
        std::unique_lock<std::mutex> hold(lock);
        step = next > step ? next : step;
        changed.notify_all();
        changed.wait(hold, [&] { return step >= awaited; });
    }
};

static Signal &steps = *new Signal;

static struct Last {
    ~Last() { steps.reach(2, 3); }
} last;

std::vector<long> settings(64, 7);

int main()
{
    std::thread([limit = &settings[40]] {
        steps.reach(1, 2);
        std::printf("limit %ld\n", *limit);
        steps.reach(3, 3);
    }).detach();
    steps.reach(0, 1);
}
