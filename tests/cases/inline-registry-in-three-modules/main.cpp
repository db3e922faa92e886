#include "ids.h"

int main()
{
    return ids.size() != 3;
}
