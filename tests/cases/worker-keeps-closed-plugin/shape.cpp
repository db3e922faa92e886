#include <vector>

static std::vector<int> factory(3);
extern "C" void *get()
{
    return &factory;
}
