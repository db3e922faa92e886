/* Names for the things that findings speak of. Each string lives as long as the findings. */
#ifndef ONSET_ANALYSIS_CHECK_WORDS_H
#define ONSET_ANALYSIS_CHECK_WORDS_H

#include "analysis/check/checker.h"

#define TEXT(scene, ...) findings_text((scene)->checker->findings, __VA_ARGS__)
#define NOWHERE ((struct location){0})

/* NULL if the same has been found already. The caller adds the notes, the cause and the fix. */
struct finding *finding_new(struct scene *scene, enum finding_kind kind,
                            const struct subject *subject, const char *summary);

const char *subject_name(struct scene *scene, const struct subject *subject);

/* The variable of a first use or of a wait. An Onset variable has only a name and a place. */
struct subject span_subject(struct scene *scene, const struct span *span);

/* The innermost initializer that `span` is, or is inside; or NULL. */
struct span *span_initializer(struct span *span);
struct mapping *span_mapping(const struct scene *scene, const struct span *span);
/* NULL if the model has none at that address. */
struct routine *span_routine(const struct scene *scene, const struct span *span);

/* The base name of its source file, or failing that of its module. */
const char *routine_source(struct mapping *mapping, const struct routine *routine);

/* Where the stack is in the code that the compiler made for `initializer`. */
struct body_frame {
    uint64_t address; /* of the instruction, in the module; 0 if no frame is there */
    bool innermost;
};

struct body_frame body_frame_of(struct scene *scene, const struct span *initializer,
                                const GArray *addresses);

/* The same for an access, which is unwound only if need be. */
struct body_frame body_frame_at(struct scene *scene, const struct span *initializer,
                                const struct record *access);

/* Whether a call lies in that stretch of code, or the stretch is long. */
bool calls_between(const struct binary *binary, uint64_t from, uint64_t to);

/* The variable that the initializer was working on, or one with no mapping. */
struct subject initializer_subject(struct scene *scene, const struct span *initializer,
                                   const GArray *addresses, bool may_guess);

/* The name of the function that a routine's span runs, or NULL. */
const char *function_label(struct scene *scene, const struct span *span);

/* Such as "the initializer of `screen`". `addresses` is the thread's stack, or NULL. */
const char *span_title(struct scene *scene, struct span *span, const GArray *addresses);

/* Adds "read by the initializer of ...", with the stack. */
void finding_add_access(struct scene *scene, struct finding *finding, struct sighting access);

#endif
