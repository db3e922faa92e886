#include <cstdlib>

static int plain(int value)
{
    return value;
}

static int fast(int value)
{
    return value + 0;
}

int (*blenders[4])(int) = {plain};
int (*scalers[4])(int);
int (*filler)(int) = plain;

static struct Patcher {
    Patcher()
    {
        blenders[2] = std::getenv("DEMO_PLAIN") ? plain : fast;
        blenders[3] = std::getenv("DEMO_SAFE") ? plain : fast;
        scalers[2] = fast;
        filler = fast;
    }
} patcher;
