#include <cstdio>
#include <cstdlib>
#include <new>

struct Log {
    int lines = 0;

    ~Log() { std::printf("log closed after %d\n", lines); }
};

alignas(Log) static unsigned char storage[sizeof(Log)];
static Log *current;

static void close_log()
{
    current->~Log();
    current = nullptr;
}

static Log &the_log()
{
    if (!current) {
        current = new (storage) Log;
        std::atexit(close_log);
    }
    return *current;
}

struct Keyboard {
    ~Keyboard() { the_log().lines += 2; }
} keyboard;

int main()
{
    ++the_log().lines;
}
