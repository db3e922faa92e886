#include "scope.h"

decltype(Scope::open) Scope::open;

Scope::Scope()
{
    open.emplace();
}
Scope::~Scope()
{
    open.pop();
}
