/* Each of these makes a finding of what a rule has established: its notes, its cause and its fix.
 * The same finding is made only once. */
#ifndef ONSET_FAULTS_REPORTS_H
#define ONSET_FAULTS_REPORTS_H

#include "faults/evidence/object.h"
#include "faults/evidence/sleepers.h"

/* ---- order.c ---- */

void report_early_use(struct scene *scene, const struct object *object);
/* `user` is the initializer that made the access. */
void report_lucky_use(struct scene *scene, const struct object *object, struct span *user,
                      struct sighting access);
/* Adds an edge to the graph of who uses whose variables. `user` may be NULL. */
void report_dependency(struct scene *scene, const struct object *object, struct span *user,
                       bool faulty);

/* ---- destroyed.c ---- */

void report_late_use(struct scene *scene, const struct subject *subject, struct sighting access);
void report_late_thread_local(struct scene *scene, const struct subject *subject,
                              struct sighting access);
void report_use_after_unload(struct scene *scene, const struct subject *subject,
                             const struct mapping *gone, struct sighting access);

/* ---- repeats.c ---- */

enum repeated { CONSTRUCTED_TWICE, DESTROYED_TWICE };
void report_double(struct scene *scene, const struct subject *subject, enum repeated what,
                   struct mapping *first, struct mapping *second);
/* Each record is a BARE_GUARD or a REGISTER. */
void report_race(struct scene *scene, const struct subject *subject, const struct record *first,
                 const struct record *second);
/* The thread of `wait` is the one that is initializing its variable. */
void report_recursion(struct scene *scene, const struct span *wait);

/* ---- standstill.c ---- */

/* `members` are of struct sleeper, each waiting for the next where that is known. They are left
 * stopped. */
void report_standstill(struct scene *scene, enum finding_kind kind, const GPtrArray *members);

/* What to tell the user of a long wait that may yet end, and of one that cannot be looked into. */
const char *warning_of_long_wait(struct scene *scene, const struct sleeper *waiter);
const char *warning_of_hidden_wait(struct scene *scene, const struct sleeper *sleeper);

#endif
