#include "paper.h"

#include <cstdlib>

static Paper regional()
{
    return std::getenv("DEMO_LETTER") ? Paper{216, 279} : Paper{210, 297};
}

const Paper Paper::standard = regional();
