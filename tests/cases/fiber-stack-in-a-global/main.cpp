#include <cstdio>
#include <ucontext.h>

static int steps;

static void step()
{
    std::printf("step %d\n", ++steps);
}

static struct Fiber {
    ucontext_t caller{}, own{};
    char stack[65536];
    Fiber()
    {
        getcontext(&own);
        own.uc_stack = {stack, 0, sizeof stack};
        own.uc_link = &caller;
        makecontext(&own, step, 0);
        swapcontext(&caller, &own);
    }
} fiber;

int main()
{
    step();
}
