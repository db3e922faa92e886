#include <vector>

static std::vector<int> first(3), x(1), y(1);
