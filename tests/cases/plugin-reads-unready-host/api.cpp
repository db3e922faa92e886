#include <cstdlib>

int host_api_level = std::getenv("DEMO_LEGACY") ? 1 : 7;
