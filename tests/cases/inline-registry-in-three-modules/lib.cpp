#include "ids.h"

static bool registered = (ids.push_back(1), true);
