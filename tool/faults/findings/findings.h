/* What `onset check` found, in words and places that need no binary to be shown. Every string holds
 * whatever bytes the program's files did. */
#ifndef ONSET_FAULTS_FINDINGS_H
#define ONSET_FAULTS_FINDINGS_H

#include "binary/dwarf/debug_info.h"

/* The most serious first. */
enum finding_kind {
    FINDING_USE_BEFORE_INIT,
    FINDING_USE_AFTER_DESTROY,
    FINDING_RECURSIVE_INIT,
    FINDING_DEADLOCK,
    FINDING_FORK_HANG,
    FINDING_DOUBLE_INIT,
    FINDING_RACY_INIT,
    FINDING_ORDER_DEPENDENT,
    FINDING_KINDS,
};

extern const char *const finding_kind_names[FINDING_KINDS];

struct frame {
    const char *function; /* NULL if unknown */
    const char *module;   /* NULL if it is in none */
    uint64_t offset;      /* in the module */
    struct location location;
};

/* One thing that happened, and where. */
struct note {
    const char *text;
    struct location location; /* the line of the program's own to look at */
    GArray *stack;            /* of struct frame, innermost first; may be empty */
};

struct finding {
    enum finding_kind kind;
    const char *variable;
    const char *module;
    struct location definition;
    const char *summary;
    GArray *notes; /* of struct note; the first is the access or the wait */
    const char *cause, *fix;
    const char *command; /* of the first process that showed it */
    int pid;
    bool accepted; /* by a baseline */
};

/* A module that was loaded. */
struct examined {
    const char *path;
    unsigned variables; /* that were watched */
    const char *gap;    /* why it was examined only in part, or NULL */
    bool is_users;      /* it lies outside the system's folders */
    bool counts;        /* its gap keeps the run from passing */
};

/* One file's initializers used a variable of another's. */
struct dependency {
    const char *user, *owner, *variable;
    bool faulty;
};

struct findings {
    GPtrArray *list;    /* of struct finding */
    GPtrArray *modules; /* of struct examined */
    GPtrArray *gaps;    /* of char: whatever else went unexamined, first those that count */
    unsigned counting_gaps;
    const char *const *only; /* the texts of --only, or NULL */
    bool has_selected;       /* they match some module */
    GArray *dependencies;
    unsigned processes, ended; /* how many there were, and how many were ended for being stuck */

    GStringChunk *strings;
    GHashTable *modules_by_path;
    GHashTable *known; /* the keys of the findings, gaps and dependencies so far */
};

struct findings *findings_new(const char *const *only);
void findings_free(struct findings *findings);

/* A string that lives as long as the findings. */
const char *findings_text(struct findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* True the first time that it is given this text. */
bool findings_is_new(struct findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether --only lets the path through. It may be NULL. */
bool findings_select(const struct findings *findings, const char *path);

/* One that `counts` keeps the run from passing. */
void findings_add_gap(struct findings *findings, bool counts, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Of the processes that load one module, the one that shows least of it decides. */
void findings_add_module(struct findings *findings, struct examined module);

/* Whether some of the user's own code went unexamined. */
bool findings_are_incomplete(const struct findings *findings);

/* Takes `stack`, which may be NULL. Without a location, the note gets one from the stack. */
void finding_add_note(struct finding *finding, const char *text, struct location location,
                      GArray *stack);

/* Leaves one finding for each cause among those that --only selects, and sorts everything. */
void findings_settle(struct findings *findings);

/* Those that no baseline accepts. */
unsigned findings_count_new(const struct findings *findings);

#endif
