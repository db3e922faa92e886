#include "registry.h"

Registry Registry::shared;
static int video_slot = Registry::shared.formats++;

int video_format()
{
    return video_slot;
}
