#include <cstdio>

void acquire(int slot);
int is_held(int slot);

struct Auditor {
    ~Auditor() { std::printf("slot 6 held at exit: %d\n", is_held(6)); }
} auditor;

int main()
{
    acquire(6);
}
