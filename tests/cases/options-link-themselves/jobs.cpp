#include "option.h"

static Option jobs("jobs");
static Option load("load");
