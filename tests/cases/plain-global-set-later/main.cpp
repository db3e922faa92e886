#include <cstdio>
#include <cstdlib>

int get_verbosity();
void set_verbosity(int level);

static struct ApplyOptions {
    ApplyOptions() { set_verbosity(std::getenv("DEMO_CHATTY") ? 4 : 2); }
} apply_options;

int main()
{
    std::printf("verbosity %d\n", get_verbosity());
}
