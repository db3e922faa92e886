#include <string>

static std::string &logger()
{
    static std::string lines;
    return lines;
}

struct Connection {
    ~Connection() { logger() += "closed;"; }
};

Connection first, second;

int main() {}
