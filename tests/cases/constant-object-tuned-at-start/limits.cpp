#include "limits.h"

#include <cstdlib>

Limits limits(64);

void Limits::raise_to(int most)
{
    files = most;
    ++changes;
}

static struct Tuner {
    Tuner() { limits.raise_to(std::getenv("DEMO_SMALL") ? 128 : 1024); }
} tuner;
