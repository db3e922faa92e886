#include "units.h"

#include <cstdlib>

static const Units metric{"cm", 100};
static const Units imperial{"in", 39};

const Units &active_units = std::getenv("DEMO_IMPERIAL") ? imperial : metric;
