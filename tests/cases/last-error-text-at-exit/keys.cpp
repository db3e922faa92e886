#include <string>

namespace
{
thread_local std::string last_error;
}

extern "C" int key_load(const char *path)
{
    last_error = std::string("no key could be read from the file ") + path;
    return -1;
}

extern "C" int key_release(int)
{
    last_error = "the key was not loaded in the first place";
    return -1;
}
