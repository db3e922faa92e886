/* The rules of `onset check`, a file for each. docs/check.md states them. */
#ifndef ONSET_ANALYSIS_CHECK_RULES_H
#define ONSET_ANALYSIS_CHECK_RULES_H

#include "analysis/check/checker.h"

/* ---- plan.c: which variables to watch while modules start ---- */

/* Storage that some initializer constructs. */
struct object {
    struct subject subject;
    bool is_stream; /* std::cout or one of its kind */
    bool is_merged; /* link-time optimization has made one initializer of all files' */

    /* The same storage, as a module that is initialized later defines it. */
    struct subject twin;

    struct span *builder;  /* the initializer, once it has begun */
    bool built, written;   /* its own statement has been reached; the initializer has written it */
    struct sighting early; /* the first access that came too soon */
    const struct record *lucky; /* the first that came late enough only by luck */
};

GArray *startup_plan(struct scene *scene, const struct record *request);

/* A last look, before a finding, at whether the initializer is a definition's at all. */
bool object_is_surely_initialized(const struct object *object);

/* Where a range of the module's file is at run time. Its GOT slot, read through `thread`, shows
 * whether another module's definition, or the executable's copy, has won. */
struct range bound_range(struct scene *scene, int thread, const struct mapping *mapping,
                         struct range range);

/* The run-time address of the subject's initializer, or 0. */
uint64_t subject_initializer(const struct subject *subject);

/* ---- startup.c: use-before-init and double-init ---- */

/* Has the object learn when the initializer of `definition` begins. */
void startup_expect(struct scene *scene, struct object *object, const struct subject *definition);
void startup_report_double(struct scene *scene, const struct subject *subject, const char *verb,
                           struct mapping *first, struct mapping *second);
void startup_routine_begins(struct scene *scene, const struct record *record);
void startup_access(struct scene *scene, const struct record *record);
/* Judges the objects of the module that `unload` names, or all of them. */
void startup_settle(struct scene *scene, const struct record *unload);

/* ---- order.c: order-dependent ---- */

/* The object is built, and `access` comes from an initializer or a thread that is in one. */
void order_judge(struct scene *scene, struct object *object, struct sighting access);
void order_note_dependency(struct scene *scene, const struct object *object, struct span *user,
                           bool faulty);

/* Why `user` ran when it did, relative to the object's initializer. */
const char *order_explain(struct scene *scene, const struct object *object, struct span *user,
                          bool too_soon);
const char *order_fix(struct scene *scene, const struct object *object, struct span *user);

/* ---- teardown.c: use-after-destroy, and double-init as registrations show it ---- */

GArray *teardown_plan(struct scene *scene, const struct record *request);
void teardown_registered(struct scene *scene, const struct record *record);
void teardown_routine_ends(struct scene *scene, struct span *span);
/* Returns whether the access was to something destroyed. */
bool teardown_access(struct scene *scene, const struct record *record);
/* Judge the destroyed variable at an address, or all of them. */
void teardown_retire(struct scene *scene, uint64_t address);
void teardown_settle(struct scene *scene);

/* Whether the function that a REGISTER names does nothing, and so leaves its object as it was. */
bool teardown_is_empty(struct scene *scene, const struct record *registration);

/* What a handler destroys. Its mapping is NULL if that is nothing, or unknown. */
struct subject teardown_subject(struct scene *scene, const struct registration *registration);

/* ---- thread_locals.c: use-after-destroy of those ---- */

/* The thread-local that a TLS_DEAD request is about. Its mapping is NULL if that is unknown. */
struct subject thread_local_destroyed(struct scene *scene, const struct record *request);
/* The run-time address of the flag that code tests before it uses the variable by name, or 0. */
uint64_t thread_local_guard(const struct subject *subject);
/* `access` is a record that the command has made for the thread. */
void thread_local_used(struct scene *scene, const struct subject *subject,
                       const struct record *access);

/* ---- races.c: racy-init ---- */

void races_plan(struct scene *scene, struct mapping *mapping, GArray *plan);
void races_flag_set(struct scene *scene, const struct record *record);
void races_report(struct scene *scene, const struct subject *subject, const struct record *first,
                  const struct record *second);

/* ---- hangs.c: recursive-init, deadlock and fork-hang ---- */

void hangs_guard_wanted(struct scene *scene, const struct record *record);

/* Looks at a living process. Returns true if it is stuck for good, and has been reported. If it
 * only seems so, *suspicion is set, once. */
bool hangs_examine(struct scene *scene, const char **suspicion);

/* ---- coverage.c ---- */

/* Lists the scene's modules in the findings, with what kept each from being examined in full. */
void coverage_add_modules(struct scene *scene);
void coverage_add_blindness(struct scene *scene, const struct record *record);

#endif
