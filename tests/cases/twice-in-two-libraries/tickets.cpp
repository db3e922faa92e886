#include <cstdio>
#include <cstdlib>

struct Office {
    int next;
    Office() : next(std::getenv("DEMO_FROM_ONE") ? 1 : 100) { std::puts("office opens"); }
    ~Office() { std::printf("office closes at %d\n", next); }
};

Office ticket_office;

int take_ticket()
{
    return ticket_office.next++;
}
