/* The constants of the freestanding port. port.h says what they mean. */
#ifndef ONSET_PORT_CONFIG_H
#define ONSET_PORT_CONFIG_H

#include "atomics.h"

#include <onset/board.h>

enum {
    ONSET_INLINE_CLAIMS = ONSET_MAX_NESTING,
    ONSET_MAX_CLAIMS = ONSET_MAX_NESTING,
    ONSET_PORT_HAS_EPOCHS = 0,
    ONSET_PORT_HAS_FOREIGN_OWNERS = 0,
    ONSET_PORT_HAS_FIBERS = 0,
    ONSET_PORT_HAS_CROWDS = 0,
};

#define ONSET_TOO_MANY_CLAIMS "past ONSET_MAX_NESTING"

#endif
