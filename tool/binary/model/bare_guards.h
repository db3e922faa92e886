/* Where a local static without thread safety is initialized. */
#ifndef ONSET_BINARY_MODEL_BARE_GUARDS_H
#define ONSET_BINARY_MODEL_BARE_GUARDS_H

#include "binary/model/binary.h"

struct bare_guard {
    struct variable *variable;
    /* An instruction that always leads straight to the setting of its flag, and has room for a
     * jump; 0 if there is none. */
    uint64_t site;
};

/* Of struct bare_guard: one for each place that sets a flag. Free it. */
GArray *bare_guards_find(struct binary *binary);

#endif
