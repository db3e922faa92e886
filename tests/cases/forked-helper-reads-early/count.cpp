#include <cstdlib>

int worker_count = std::getenv("DEMO_WORKERS") ? 8 : 4;
