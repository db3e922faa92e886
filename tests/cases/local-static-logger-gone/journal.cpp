#include "journal.h"
#include <cstdio>
#include <cstdlib>

Journal::Journal() : lines(0), tag(std::getenv("DEMO_TAG") ? "custom" : "log") {}
Journal::~Journal()
{
    std::printf("%s closed after %d line(s)\n", tag, lines);
}
void Journal::note(const char *text)
{
    std::printf("%s %d: %s\n", tag, ++lines, text);
}

Journal &journal()
{
    static Journal instance;
    return instance;
}
