#include <cstdio>

const char *method();

const char *first_method = method();

int main()
{
    std::printf("%s, then %s\n", first_method, method());
}
