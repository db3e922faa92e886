/* What a recording lacks, in words for the user. */
#ifndef ONSET_RUN_RECORDING_OMISSIONS_H
#define ONSET_RUN_RECORDING_OMISSIONS_H

#include "run/recording/history.h"

/* Of char, each said once. The history must be closed. Free the array. */
GPtrArray *omissions_of(const struct history *history);

#endif
