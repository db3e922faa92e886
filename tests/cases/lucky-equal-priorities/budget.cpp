#include "budget.h"

#include <cstdlib>

Budget::Budget() : bytes(std::getenv("DEMO_SMALL") ? 1024 : 65536) {}

Budget heap_budget __attribute__((init_priority(500)));
