#include <cstdio>
#include <cstdlib>
#include <vector>

std::vector<int> &ledger()
{
    static std::vector<int> entries;
    return entries;
}

int unit_price = std::getenv("DEMO_SALE") ? 3 : 5;
std::vector<int> quantities{2, unit_price};

struct Order {
    Order() { ledger().push_back(quantities[0] * unit_price); }
    ~Order() { std::printf("ledger %d, quantity %d\n", ledger().back(), quantities[1]); }
} order;

int main()
{
    std::printf("%zu entry\n", ledger().size());
}
