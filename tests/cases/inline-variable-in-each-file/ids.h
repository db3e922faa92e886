#pragma once

#include <cstdio>
#include <cstdlib>

struct IdSource {
    int next;

    IdSource() : next(std::getenv("DEMO_FROM_ONE") ? 1 : 100) {}

    ~IdSource() { std::printf("next id %d\n", next); }
};

inline IdSource ids;
