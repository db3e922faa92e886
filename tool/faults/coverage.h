/* What was not examined, and why. A gap counts against the run if it may hide a fault in the user's
 * own code: code outside the system's folders, and within what --only names. */
#ifndef ONSET_FAULTS_COVERAGE_H
#define ONSET_FAULTS_COVERAGE_H

#include "faults/checker.h"

/* A gap in the process as a whole. One that is not `serious` is only mentioned. */
void coverage_add_gap(struct scene *scene, bool is_serious, const char *text);
void coverage_add_module_gap(struct scene *scene, const struct mapping *mapping, bool is_serious,
                             const char *text);

/* Takes in a BLIND record. */
void coverage_add_blindness(struct scene *scene, const struct record *record);

/* At the end: the scene's modules, with what kept each from being examined in full, and then what
 * the recording lacks. */
void coverage_add_modules(struct scene *scene);
void coverage_add_omissions(struct checker *checker);

#endif
