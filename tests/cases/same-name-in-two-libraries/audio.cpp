#include "registry.h"

Registry Registry::shared;
static int audio_slot = Registry::shared.formats++;

int audio_format()
{
    return audio_slot;
}
