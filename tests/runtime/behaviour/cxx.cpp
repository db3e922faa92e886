// The form whose guards the C++ compiler generates, and the scenarios that need C++.
#include "scenario.h"

#include <csignal>
#include <exception>

extern "C" int use_c_beta();

namespace shop
{

int first()
{
    static int alpha = initialize(ALPHA);
    return alpha;
}

int second()
{
    static int beta = initialize(BETA);
    return beta;
}

inline int third()
{
    static int gamma = initialize(GAMMA);
    return gamma;
}

} // namespace shop

#ifdef __EXCEPTIONS
constexpr int traits = SHARED | UNWINDS | CATCHES;
#else
constexpr int traits = SHARED;
#endif

__attribute__((constructor)) static void add_forms()
{
    static form cxx = {"c++", traits, {shop::first, shop::second, shop::third}, nullptr};
    // Rings must be seen across both libraries.
    static form mixed = {"mixed", traits, {shop::first, use_c_beta, shop::third}, nullptr};
    add_form(&cxx);
    add_form(&mixed);
}

SCENARIO_DIES(recursion_goes_through_terminate, 0, SIGABRT,
              R"(initializing shop::first\(\)::alpha\n.*needs shop::first\(\)::alpha\nhandler\n$)")
{
    std::set_terminate([] {
        fputs("handler\n", stderr);
        shop::first(); // runs into the recursion again
    });
    in_initializer = [](variable) { shop::first(); };
    shop::first();
}

#ifdef __EXCEPTIONS

static void *catch_from_alpha(void *)
{
    try {
        use(ALPHA);
    } catch (int) {
        sem_post(&entered);
        await(&proceed); // it is the unwinding that must free the variable, not the thread's end
    }
    return nullptr;
}

SCENARIO(exception_permits_a_retry, EACH_FORM | CATCHES)
{
    in_initializer = [](variable which) {
        if (which == ALPHA)
            use(BETA);
        else if (attempts(BETA) < 3)
            throw 7;
    };
    for (int attempt = 1; attempt < 3; attempt++) {
        try {
            use(ALPHA);
            CHECK(false);
        } catch (int) {
        }
    }
    use(ALPHA);
    CHECK(attempts(ALPHA) == 3 && attempts(BETA) == 3);
}

SCENARIO(exception_hands_over_to_a_waiter, EACH_FORM | CATCHES | SHARED)
{
    in_initializer = [](variable which) {
        pause_first_attempt(which);
        if (attempts(ALPHA) == 1)
            throw 7;
    };
    pthread_t owner = start(catch_from_alpha, nullptr);
    await(&entered);
    pthread_t waiter = start_and_see_asleep(use_alpha, nullptr);
    sem_post(&proceed);
    join(waiter);
    sem_post(&proceed);
    join(owner);
    CHECK(attempts(ALPHA) == 2);
}

#endif
