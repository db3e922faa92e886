#include <cstdio>

extern void (*warning_hook)(const char *);
int language();

int main()
{
    warning_hook = [](const char *text) { std::printf("[%d] %s\n", language(), text); };
    std::printf("language %d\n", language());
}
