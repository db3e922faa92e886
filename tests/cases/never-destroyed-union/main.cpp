#include <cstdio>
#include <cstdlib>

struct Motto {
    const char *text = std::getenv("DEMO_TERSE") ? "hi" : "hello";
    ~Motto() { text = nullptr; }
};

static const char *motto()
{
    static union Immortal {
        Motto value;
        Immortal() : value() {}
        ~Immortal() {}
    } immortal;
    return immortal.value.text;
}

static struct Farewell {
    ~Farewell() { std::puts(motto()); }
} farewell;

int main()
{
    std::puts(motto());
}
