#include "scope.h"

void any_colour()
{
    Scope scope;
}
