#include <string>

struct Words {
    std::string greeting = "hello";
    char pool[16 << 20];
};

const std::string &greeting()
{
    static Words words;
    return words.greeting;
}
