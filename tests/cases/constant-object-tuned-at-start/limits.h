#pragma once

struct Limits {
    constexpr explicit Limits(int most) : files(most) {}

    void raise_to(int most);
    int files;
    int changes = 0;
};

extern Limits limits;
