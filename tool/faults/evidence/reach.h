/* How the code of an access came by its address. */
#ifndef ONSET_FAULTS_REACH_H
#define ONSET_FAULTS_REACH_H

#include "faults/evidence/object.h"

/* Whether a function on the stack, or one that those call, has the object's address built in; or
 * constant data does. Otherwise the address was handed out at run time. */
bool is_reached_by_name(struct scene *scene, const struct object *object, const struct span *user,
                        const struct record *access);

/* Whether `user` imports the C++20 module that defines the object, perhaps through others. It may
 * be NULL, and is otherwise in the same file as the object. */
bool is_imported_by(const struct object *object, const struct routine *user);

/* Whether it is a read by code that goes through all static storage without knowing what is there,
 * as a conservative garbage collector does. */
bool access_is_sweep(struct scene *scene, const struct subject *subject,
                     const struct record *access);

/* Whether it is one of the wide loads with which the C library reads past the end of a string, or
 * before its start, into a variable that the program never asked for. */
bool access_is_incidental(struct scene *scene, const struct record *access);

#endif
