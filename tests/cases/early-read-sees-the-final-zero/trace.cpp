#include <cstdlib>

int trace_level = std::getenv("TRACE_LEVEL_THAT_NOBODY_SETS") ? 2 : 0;
