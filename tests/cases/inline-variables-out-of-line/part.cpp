#include "part.h"

Part::Part(int size) : size(size) {}

Part::~Part()
{
    size = 0;
}
