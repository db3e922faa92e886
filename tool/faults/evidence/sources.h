/* The source file that a variable or a use belongs to. Each name is a base name, and the module's
 * if the file is unknown. */
#ifndef ONSET_FAULTS_SOURCES_H
#define ONSET_FAULTS_SOURCES_H

#include "faults/evidence/object.h"

/* `routine` may be NULL. */
const char *routine_source(struct mapping *mapping, const struct routine *routine);

const char *owner_source(const struct object *object);
/* `user` is an initializer that has used the object. */
const char *user_source(struct scene *scene, const struct object *object, struct span *user);

/* True also if nothing tells the two files apart. They are in one module. */
bool is_same_file(struct scene *scene, const struct object *object, struct span *user,
                  const struct record *access);

#endif
