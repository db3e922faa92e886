#pragma once

struct Filter {
    Filter();
    ~Filter();
    int radius;
};
