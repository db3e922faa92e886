#include <cstdio>

int float_type();

static int column_type = float_type();

int main()
{
    std::printf("column has type %d, float is %d\n", column_type, float_type());
}
