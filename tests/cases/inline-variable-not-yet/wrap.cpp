#include "term.h"

int wrap_width()
{
    return term::columns - 2;
}
