#include <cstdio>
#include <cstdlib>

struct Quota {
    int left;

    Quota() : left(std::getenv("DEMO_SMALL") ? 2 : 9) {}

    ~Quota() { std::printf("returned %d\n", left); }
};

static Quota quota;

int quota_left()
{
    return --quota.left;
}
