#include "tape.h"

int main()
{
    tape().marks++;
}
