#include <cstdio>
#include <vector>

struct Totals {
    std::vector<int> values{4, 8};

    ~Totals() { std::puts("totals destroyed"); }
} totals;

extern "C" int total_count()
{
    return static_cast<int>(totals.values.size());
}

int main(int argc, char **)
{
    totals.values.push_back(argc);
}
