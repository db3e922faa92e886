#include "list.h"
#include <cstdlib>

Check *check_list = nullptr;

Check::Check(int weight) : weight(std::getenv("DEMO_EQUAL") ? 1 : weight), next(check_list)
{
    check_list = this;
}

static Check builtin_check(10);
