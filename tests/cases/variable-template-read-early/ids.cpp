#include <cstdlib>

int next_type_id()
{
    static int last = std::getenv("DEMO_OFFSET") ? 100 : 0;
    return ++last;
}

template <typename T> const int type_id = next_type_id();

int float_type()
{
    return type_id<float>;
}
