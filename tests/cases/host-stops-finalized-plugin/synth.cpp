#include <memory>
#include <vector>

static std::vector<std::unique_ptr<int>> voices;

extern "C" void synth_start()
{
    voices.push_back(std::make_unique<int>(440));
}
extern "C" void synth_stop()
{
    voices.clear();
}
