#include "range.h"

Range::Range()
{
    trace("empty range");
}
