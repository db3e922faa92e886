#include <cstdlib>
#include <vector>

std::vector<int> open_handles(std::getenv("DEMO_FEW") ? 8 : 16, 0);

void acquire(int slot)
{
    open_handles[slot] = 1;
}
int is_held(int slot)
{
    return open_handles[slot];
}
