#include "scope.h"

void any_shape()
{
    Scope scope;
}
