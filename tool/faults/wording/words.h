/* Puts findings into words. Each string lives as long as the findings. */
#ifndef ONSET_FAULTS_WORDS_H
#define ONSET_FAULTS_WORDS_H

#include "faults/evidence/object.h"

#define NOWHERE ((struct location){0})

/* NULL if the same has been found already. The caller adds the notes, the cause and the fix. */
struct finding *finding_new(struct scene *scene, enum finding_kind kind,
                            const struct subject *subject, const char *summary);

/* Adds "read by the initializer of ...", with the stack. */
void finding_add_access(struct scene *scene, struct finding *finding, struct sighting access);

/* The name of the function that a routine's span runs, or NULL. */
const char *function_label(struct scene *scene, const struct span *span);

/* Such as "the initializer of `screen`". `addresses` is the thread's stack, or NULL. */
const char *span_title(struct scene *scene, struct span *span, const GArray *addresses);

#endif
