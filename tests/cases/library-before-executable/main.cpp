#include <cstdio>
#include <string>

extern std::string brand_name;

struct Window {
    std::string title = brand_name + ": untitled";
    ~Window() { std::printf("closing %s\n", brand_name.c_str()); }
} window;

int main()
{
    std::puts(window.title.c_str());
}
