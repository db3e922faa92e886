#include <vector>

static std::vector<int> second(4), copy(second), third(copy);
