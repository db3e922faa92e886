#include <cstdio>
#include <cstdlib>

struct Canvas {
    static int margin;
    int usable;
    explicit Canvas(int width) : usable(width - 2 * margin) {}
};

Canvas screen(std::getenv("DEMO_WIDE") ? 132 : 80);

int Canvas::margin = std::getenv("DEMO_TIGHT") ? 1 : 4;

int main()
{
    std::printf("usable %d, margin %d\n", screen.usable, Canvas::margin);
}
