#include <cstdio>

int next_serial();

int first_serial = next_serial();

int main()
{
    std::printf("%d then %d\n", first_serial, next_serial());
}
