#include "option.h"

static Option verbose("verbose");
