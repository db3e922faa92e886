// The form whose guards the C++ compiler generates, and the scenarios that need C++.
#include "scenario.h"

#if __has_include(<exception>) && HAS_SYSTEM
#include <exception>
#define HAS_SET_TERMINATE
#endif

extern "C" int use_c_beta();

// Microsoft's guards are named after the function alone.
namespace shop
{

int get_alpha()
{
    static int alpha = initialize(ALPHA);
    return alpha;
}

int get_beta()
{
    static int beta = initialize(BETA);
    return beta;
}

inline int get_gamma()
{
    static int gamma = initialize(GAMMA);
    return gamma;
}

} // namespace shop

#ifdef __cpp_exceptions
constexpr int traits = SHARED | UNWINDS | CATCHES;
#else
constexpr int traits = SHARED;
#endif

__attribute__((constructor)) static void add_forms()
{
    static form cxx = {"c++", traits, {shop::get_alpha, shop::get_beta, shop::get_gamma}, nullptr};
    // Rings must be seen across both libraries.
    static form mixed = {"mixed", traits, {shop::get_alpha, use_c_beta, shop::get_gamma}, nullptr};
    add_form(&cxx);
    add_form(&mixed);
}

#ifdef HAS_SET_TERMINATE
SCENARIO_DIES(
    recursion_goes_through_terminate, 0, SIGABRT,
    R"(initializing shop::get_alpha\(\)::alpha\n.*needs shop::get_alpha\(\)::alpha\nhandler\n$)")
{
    std::set_terminate([] {
        print(ERRORS, "handler\n");
        shop::get_alpha(); // runs into the recursion again
    });
    in_initializer = [](variable) { shop::get_alpha(); };
    shop::get_alpha();
}
#endif

#ifdef __cpp_exceptions

static void *catch_from_alpha(void *)
{
    try {
        use(ALPHA);
    } catch (int) {
        post(&entered);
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
    thread_t owner = start(catch_from_alpha, nullptr);
    await(&entered);
    thread_t waiter = start_and_see_asleep(use_alpha, nullptr);
    post(&proceed);
    join(waiter);
    post(&proceed);
    join(owner);
    CHECK(attempts(ALPHA) == 2);
}

#endif
