#include "filter.h"

#include <cstdio>
#include <cstdlib>

Filter::Filter() : radius(std::getenv("DEMO_SOFT") ? 9 : 3) {}

Filter::~Filter()
{
    std::puts("filter released");
}

static Filter blur_filter;

extern "C" const Filter *plugin_filter()
{
    return &blur_filter;
}
