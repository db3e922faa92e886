#pragma once

#include <cstdio>

struct Registry {
    int formats;

    Registry() : formats(0) { std::printf("registry %s\n", this == &shared ? "built" : "copied"); }

    static Registry shared;
};
