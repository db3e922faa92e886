/* The constants of every port that has an operating system. port.h says what they mean. */
#ifndef ONSET_PORT_CONFIG_H
#define ONSET_PORT_CONFIG_H

enum {
    ONSET_INLINE_CLAIMS = 10,
    /* A default stack overflows long before initializers nest this deep. */
    ONSET_MAX_CLAIMS = 1000000,
    ONSET_PORT_HAS_FOREIGN_OWNERS = 1,
    ONSET_PORT_HAS_FIBERS = 1,
    ONSET_PORT_HAS_CROWDS = 1,
};

#define ONSET_TOO_MANY_CLAIMS "one thread is inside more than a million initializers"

/* The build sets it where there are such guards. */
#ifndef ONSET_PORT_HAS_EPOCHS
#define ONSET_PORT_HAS_EPOCHS 0
#endif

#endif
