#include <cstdio>
#include <cstdlib>
#include <stdexcept>

extern int parse_failures, largest_port;
int parse_port(const char *text);

int port = [] {
    try {
        return parse_port(std::getenv("DEMO_PORT"));
    } catch (const std::invalid_argument &) {
        return 7000;
    }
}();

int main()
{
    std::printf("port %d of %d, %d failure(s)\n", port, largest_port, parse_failures);
}
