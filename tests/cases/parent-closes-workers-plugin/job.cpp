#include <cstdio>
#include <vector>

static std::vector<int> &journal()
{
    static std::vector<int> lines;
    return lines;
}
static struct Session {
    bool used;
    ~Session()
    {
        if (used)
            std::printf("%zu\n", journal().capacity());
    }
} session;
extern "C" void run()
{
    session.used = true;
    journal().push_back(1);
}
