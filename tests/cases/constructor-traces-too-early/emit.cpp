#include "range.h"

static Range nowhere;

int emit()
{
    return nowhere.to;
}
