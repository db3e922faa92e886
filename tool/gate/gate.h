/* A scan as baseline entries, and how they differ from those that were accepted. */
#ifndef ONSET_GATE_GATE_H
#define ONSET_GATE_GATE_H

#include "gate/baseline.h"
#include "gate/scan.h"

/* What an entry was made for: a variable, or else a routine. */
struct gate_subject {
    struct binary *binary;
    struct variable *variable;
    const struct routine *routine;
};

/* The name of an entry that tells an initializer without side effects from one whose side effects
 * were not recorded. */
#define GATE_LISTED "(listed)"

enum gate_verdict { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED };

struct gate {
    struct baseline *current;
    GPtrArray *subjects;
    bool first_use;
    unsigned partial; /* binaries that could not be examined in full */
    /* Set by gate_compare. */
    GPtrArray *added, *gone; /* of struct baseline_entry */
    unsigned uncompared;     /* initializers whose side effects the baseline does not list */
    enum gate_verdict verdict;
};

/* With `first_use`, variables that are initialized at first use are entries too. */
void gate_init(struct gate *gate, const struct scan *scan, bool first_use);
/* `complete` says that finding nothing new would mean that there is nothing new. */
void gate_compare(struct gate *gate, const struct baseline *accepted, bool complete);
void gate_clear(struct gate *gate);

bool gate_is_side_effect(const struct baseline_entry *entry);
/* Where the source has what the entry stands for. */
struct location gate_location(const struct baseline_entry *entry);

#endif
