#pragma once

struct Budget {
    Budget();
    long bytes;
};

extern Budget heap_budget;
