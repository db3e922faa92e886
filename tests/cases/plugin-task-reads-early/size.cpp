#include <cstdlib>

int batch_size = std::getenv("DEMO_BATCH") ? 64 : 16;
