#include "shapes.h"
#include <cstdio>

bool square_added = add_shape('s', 4);

int main()
{
    std::printf("%d sides\n", total_sides());
}
