#include <cstdio>
#include <cstdlib>

void when_store_closes(void (*hook)());

struct Trail {
    int lines;

    Trail() : lines(std::getenv("DEMO_NO_HEADER") ? 0 : 1) {}

    ~Trail() { std::printf("trail sealed at %d line(s)\n", lines); }
};

Trail audit_trail;

int main()
{
    when_store_closes([] { std::printf("line %d: store closed\n", ++audit_trail.lines); });
}
