/* The rules of `onset check`, a file for each. Each judges the evidence, and hands
 * what it establishes to wording/. docs/check.md states them. */
#ifndef ONSET_FAULTS_RULES_H
#define ONSET_FAULTS_RULES_H

#include "faults/evidence/object.h"

/* ---- plan.c: which variables to watch while modules start ---- */

/* Has the spare processors begin on its file. */
void startup_module_loaded(const struct mapping *mapping);
GArray *startup_plan(struct scene *scene, const struct record *request);

/* ---- startup.c: use-before-init and double-init ---- */

/* Has the object there learn when the initializer of this definition begins. */
void startup_expect(struct scene *scene, struct subject definition);
/* A forked child has yet to build whatever its parent had not begun to. */
void startup_inherit(struct scene *child, const struct scene *parent);
void startup_routine_begins(struct scene *scene, const struct record *record);
void startup_access(struct scene *scene, const struct record *record);
/* Judge the objects of one module, or all that are left. */
void startup_unloaded(struct scene *scene, const struct mapping *mapping);
void startup_settle(struct scene *scene);

/* ---- order.c: order-dependent ---- */

/* The object is built, and `access` comes from an initializer or a thread that is in one. */
void order_judge(struct scene *scene, struct object *object, struct sighting access);

/* ---- teardown.c: use-after-destroy, and double-init as registrations show it ---- */

GArray *teardown_plan(struct scene *scene, const struct record *request);
/* A child that is forked while its parent exits carries on with the parent's plan. */
void teardown_inherit(struct scene *child, const struct scene *parent);
void teardown_registered(struct scene *scene, const struct record *record);
void teardown_routine_ends(struct scene *scene, struct span *span);
/* Returns whether the access was to something destroyed. */
bool teardown_access(struct scene *scene, const struct record *record);
/* Judge the destroyed variable at an address, or all of them. */
void teardown_retire(struct scene *scene, uint64_t address);
void teardown_settle(struct scene *scene);

/* ---- thread_locals.c: use-after-destroy of those ---- */

void thread_local_used(struct scene *scene, const struct record *access);

/* ---- races.c: racy-init, and recursive-init without a guard ---- */

void races_plan(struct scene *scene, struct mapping *mapping, GArray *plan);
void races_flag_set(struct scene *scene, const struct record *record);

/* ---- recursion.c: recursive-init ---- */

void recursion_guard_wanted(struct scene *scene, const struct record *record);

/* ---- hangs.c: deadlock and fork-hang ---- */

/* Looks at a living process. Returns true if it is stuck for good, and has been reported. If it
 * only seems so, *suspicion is set, once. */
bool hangs_examine(struct scene *scene, const char **suspicion);

#endif
