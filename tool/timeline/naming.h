/* Gives events their names and source lines. Reading a module can cost more than running it, so a
 * report asks only for the events that it shows. */
#ifndef ONSET_TIMELINE_NAMING_H
#define ONSET_TIMELINE_NAMING_H

#include "timeline/timeline.h"

enum thoroughness {
    NAMING_BRIEF, /* of a stripped file's code, reads only these initializers; see startup_review */
    NAMING_FULL,
};

void name_events(struct timeline *timeline, const GPtrArray *events,
                 enum thoroughness thoroughness);

/* Begins to read the modules that have first uses, which a report is likely to need. */
void naming_read_ahead(const struct history *history);

/* Inline variables and templates' static members have guards too, but are no first uses. */
bool is_guard_of_global(const struct mapping *mapping, uint64_t address);

#endif
