#include <string>

thread_local std::string recent[3];

void note(const char *text)
{
    recent[2] = text;
}
