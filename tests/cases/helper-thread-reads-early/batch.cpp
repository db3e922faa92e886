#include <cstdlib>

long batch_rows = std::getenv("DEMO_SMALL") ? 16 : 512;
