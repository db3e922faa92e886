/* Whether a generated initializer constructs a variable that it touches, or merely uses it. */
#ifndef ONSET_BINARY_MODEL_JUDGE_H
#define ONSET_BINARY_MODEL_JUDGE_H

#include "binary/dwarf/statements.h"
#include "binary/model/activity.h"

enum judgement {
    JUDGED_USE,
    JUDGED_LIKELY_USE,
    JUDGED_LIKELY_DEFINITION, /* but an inlined setter would be the same code */
    JUDGED_DEFINITION,
};

/* Goes through the touches of one routine, in their order. */
struct judge {
    struct binary *binary;
    const struct routine *routine;
    const struct activity *activity;
    const struct touch *previous; /* of the unguarded variables so far, the last to be defined */
    unsigned enclosing;           /* the next touch to have its destructor registered */
    GHashTable *claimed;          /* the variables that have more than a constant to show */
};

void judge_init(struct judge *judge, struct binary *binary, const struct routine *routine,
                const struct activity *activity);
void judge_clear(struct judge *judge);
enum judgement judge_touch(struct judge *judge, unsigned index);

/* Whether the lines of a touch in a generated function are those of its variable's definition. */
enum verdict judge_by_lines(struct binary *binary, const struct touch *touch);

#endif
