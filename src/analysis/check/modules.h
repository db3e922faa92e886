/* What the rules ask about a module, worked out once for all the processes that load it. */
#ifndef ONSET_ANALYSIS_CHECK_MODULES_H
#define ONSET_ANALYSIS_CHECK_MODULES_H

#include "analysis/check/checker.h"

struct module_facts {
    GArray *bare_guards;      /* of struct bare_guard; NULL until asked */
    GHashTable *pointed_to;   /* the variables that constant data points to; NULL until asked */
    GHashTable *by_symbol;    /* its variables; NULL until asked */
    GHashTable *functions;    /* its exported ones, by symbol; NULL until asked */
    GHashTable *initializers; /* by address; NULL until asked */
    GHashTable *mentions;     /* by function, what its code refers to; NULL until asked */
    GHashTable *slots;        /* of its GOT, by their value in the file; NULL until asked */
    GArray *sites;            /* of struct site, by address; NULL until asked */
    unsigned watched;
    bool sanitized, searched_for_sanitizer; /* a sanitizer's runtime is linked into it */
};

struct module_facts *module_facts(struct checker *checker, struct model *model);
void module_facts_free(void *pointer);

/* The loader, the C library or the C++ library, whose own statics are not the program's concern. */
bool mapping_is_system(const struct mapping *mapping);
/* The same of a variable, in a program that has the C++ library linked in. */
bool variable_is_system(const struct variable *variable);

/* NULL for a system module, or one that cannot be read. */
struct binary *mapping_binary(const struct mapping *mapping);

bool scene_has_sanitizer(struct scene *scene);

/* Whether the loader must initialize `needed` before `user`. */
bool mapping_depends_on(struct scene *scene, struct mapping *user, const struct mapping *needed);

/* The variable around a run-time address, which may be an executable's copy of a library's. */
struct subject subject_at(struct scene *scene, uint64_t address, uint64_t place);

/* The variable whose definition an instruction of a generated initializer belongs to, or NULL.
 * It is certain if debug information says so. */
struct variable *variable_at_statement(struct checker *checker, struct model *model,
                                       uint64_t address, bool *is_certain);

/* The main source file of the unit that such an instruction was compiled from, or NULL. */
const char *unit_path_of_statement(struct binary *binary, uint64_t address);

/* NULL if the module exports none of that name. */
const struct symbol *function_by_symbol(struct checker *checker, struct model *model,
                                        const char *symbol);

/* The base name of its executable. */
const char *scene_program(const struct scene *scene);

#endif
