#pragma once

#include <cstdlib>

namespace term
{
inline const int columns = std::getenv("DEMO_WIDE") ? 132 : 80;
}
