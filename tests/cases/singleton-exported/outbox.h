#include <string>
#include <vector>

struct [[gnu::visibility("default")]] Outbox
{
    [[gnu::visibility("default")]] static Outbox &instance()
    {
        static Outbox only;
        return only;
    }
    std::vector<std::string> lines;
};

[[gnu::visibility("default")]] int drain();
