#include <cstdio>
#include <cstdlib>
#include <unistd.h>

struct Message {
    char text[16];

    Message() { std::snprintf(text, sizeof text, "bye %d\n", std::getenv("DEMO_TWO") ? 2 : 1); }

    ~Message()
    {
        std::puts("message destroyed");
        std::fflush(stdout);
    }
};

Message farewell;

extern "C" void say_farewell()
{
    if (write(STDOUT_FILENO, farewell.text, 6) != 6)
        _exit(2);
}

int main()
{
    std::puts("running");
}
