#include "host.h"

static struct Theme {
    Theme() { ++host.themes; }

    ~Theme() { --host.themes; }
} theme;
