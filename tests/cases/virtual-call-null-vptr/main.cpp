#include "sink.h"

struct Greeter {
    Greeter() { default_sink->put("starting"); }
} greeter;

int main()
{
    default_sink->put("running");
}
