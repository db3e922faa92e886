#include <atomic>
#include <cstdlib>

std::atomic<int> finished{0};
std::atomic<long> samples{0};
const char *sampler_name = std::getenv("DEMO_NAME") ? "named" : "default";
