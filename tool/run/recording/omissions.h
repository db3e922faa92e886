/* What a recording lacks, in words for the user. */
#ifndef ONSET_RUN_RECORDING_OMISSIONS_H
#define ONSET_RUN_RECORDING_OMISSIONS_H

#include "run/recording/history.h"

struct omission {
    const char *text;
    const char *path; /* the file that it concerns, or NULL for all */
    bool loses_code;  /* false if that is only possible, or none had run */
};

/* The history must be closed. The same may come more than once. */
void omissions_each(const struct history *history,
                    void (*visit)(struct omission omission, void *context), void *context);

/* Of char: their texts, each said once. Free the array. */
GPtrArray *omissions_of(const struct history *history);

#endif
