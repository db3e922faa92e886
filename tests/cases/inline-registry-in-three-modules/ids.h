#include <vector>

inline std::vector<int> ids{0};
