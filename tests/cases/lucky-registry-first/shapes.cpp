#include "shapes.h"
#include <map>

static std::map<char, int> shape_sides;

bool add_shape(char key, int sides)
{
    return shape_sides.emplace(key, sides).second;
}

int total_sides()
{
    int total = 0;
    for (const auto &entry : shape_sides)
        total += entry.second;
    return total;
}
