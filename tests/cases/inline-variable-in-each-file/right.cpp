#include "ids.h"

static int id = ids.next++;

int right_id()
{
    return id;
}
