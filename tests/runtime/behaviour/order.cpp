// The order in which compiled C++ has its variables built and destroyed.
#include "scenario.h"

namespace
{

bool talkative; // every process has these variables, and only their own scenarios want to hear
char built[8];
int built_count;

// The name is in the type, because MinGW frees a thread-local before it destroys it.
template <char letter> struct Named {
    Named()
    {
        if (!talkative)
            built[built_count++] = letter;
    }
    ~Named()
    {
        const char name[] = {letter, '\0'};
        if (talkative)
            say(name);
    }
    void use() const { __asm__ volatile("" ::"r"(this)); }
};

Named<'b'> second_global;
Named<'c'> third_global;
__attribute__((init_priority(500))) Named<'a'> first_global;

template <char letter> void use_static()
{
    static Named<letter> variable;
    variable.use();
}

template <char letter> void use_thread_local()
{
    thread_local Named<letter> variable;
    variable.use();
}

struct Outer {
    Outer() { use_static<'i'>(); }
    ~Outer() { say("outer"); }
};

int set_to_one(int *value)
{
    *value = 1;
    return 0;
}

void say_lazy(int *)
{
    say("lazy");
}

ONSET_LAZY(int, lazy, set_to_one, say_lazy);

} // namespace

SCENARIO_PRINTS(cxx_statics_die_in_reverse, 0, "abc end z lazy handler outer i c b a ")
{
    say(built);
    talkative = true;
    static Outer outer;
    atexit([] { say("handler"); });
    lazy();
    use_static<'z'>();
    use_static<'i'>();
}

SCENARIO_PRINTS(cxx_thread_locals_die_with_their_thread, 0, "y x y x end ")
{
    auto use_both = [](void *unused) {
        use_thread_local<'x'>();
        use_thread_local<'y'>();
        use_thread_local<'x'>();
        return unused;
    };
    talkative = true;
    join(start(use_both, nullptr));
    join(start(use_both, nullptr));
    talkative = false;
}
