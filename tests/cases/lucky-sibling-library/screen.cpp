#include <cstdlib>

int screen_dpi = std::getenv("DEMO_DENSE") ? 192 : 96;
