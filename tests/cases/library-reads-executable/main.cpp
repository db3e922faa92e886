#include <cstdio>
#include <cstdlib>

int pool_slots();

int worker_limit = std::getenv("DEMO_SERIAL") ? 1 : 8;

int main()
{
    std::printf("limit %d, slots %d\n", worker_limit, pool_slots());
}
