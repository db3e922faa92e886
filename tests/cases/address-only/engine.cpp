#include "engine.h"
#include <cstdio>
#include <cstdlib>

Engine::Engine() : power(std::getenv("DEMO_IDLE") ? 1 : 90) {}
Engine::~Engine()
{
    std::puts("engine off");
}

Engine main_engine;

Engine *choose_engine()
{
    return std::getenv("DEMO_NO_ENGINE") ? nullptr : &main_engine;
}
