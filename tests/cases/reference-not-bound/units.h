#pragma once

struct Units {
    const char *length;
    int per_metre;
};

extern const Units &active_units;
