/* A gap is something that went unexamined. It counts against the run if it may hide a fault in the
 * user's own code: code outside the system's folders, and within what --only names. */
#ifndef ONSET_FAULTS_GAPS_H
#define ONSET_FAULTS_GAPS_H

#include "faults/evidence/scene.h"

bool mapping_is_users(const struct mapping *mapping);
bool mapping_is_selected(const struct findings *findings, const struct mapping *mapping);
/* Both of those. */
bool mapping_counts(const struct scene *scene, const struct mapping *mapping);

/* A gap in the process as a whole. One that is not `serious` is only mentioned. */
void coverage_add_gap(struct scene *scene, bool is_serious, const char *text);
void coverage_add_module_gap(struct scene *scene, const struct mapping *mapping, bool is_serious,
                             const char *text);

#endif
