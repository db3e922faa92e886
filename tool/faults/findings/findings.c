#include "faults/findings/findings.h"

#include <string.h>

const char *const finding_kind_names[FINDING_KINDS] = {
    "use-before-init", "use-after-destroy", "recursive-init", "deadlock",
    "fork-hang",       "double-init",       "racy-init",      "order-dependent",
};

static void finding_free(void *pointer)
{
    struct finding *finding = pointer;
    for (unsigned i = 0; i < finding->notes->len; i++)
        g_array_unref(g_array_index(finding->notes, struct note, i).stack);
    g_array_unref(finding->notes);
    g_free(finding);
}

struct findings *findings_new(const char *const *only)
{
    struct findings *findings = g_new(struct findings, 1);
    *findings = (struct findings){
        .list = g_ptr_array_new_with_free_func(finding_free),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .gaps = g_ptr_array_new(),
        .only = only,
        .modules_by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .dependencies = g_array_new(false, false, sizeof(struct dependency)),
        .strings = g_string_chunk_new(4096),
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return findings;
}

void findings_free(struct findings *findings)
{
    g_ptr_array_unref(findings->list);
    g_ptr_array_unref(findings->modules);
    g_ptr_array_unref(findings->gaps);
    g_array_unref(findings->dependencies);
    g_string_chunk_free(findings->strings);
    g_hash_table_unref(findings->modules_by_path);
    g_hash_table_unref(findings->known);
    g_free(findings);
}

#define FORMATTED(format)                                      \
    ({                                                         \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        char *formatted = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                                     \
        formatted;                                             \
    })

const char *findings_text(struct findings *findings, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    return g_string_chunk_insert_const(findings->strings, text);
}

bool findings_is_new(struct findings *findings, const char *format, ...)
{
    return g_hash_table_add(findings->known, FORMATTED(format));
}

bool findings_select(const struct findings *findings, const char *path)
{
    for (const char *const *text = findings->only; text && path && *text; text++)
        if (strstr(path, *text))
            return true;
    return !findings->only;
}

void findings_add_gap(struct findings *findings, bool counts, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    if (!findings_is_new(findings, "gap %d %s", counts, text))
        return;
    int place = counts ? (int)findings->counting_gaps++ : -1;
    g_ptr_array_insert(findings->gaps, place, g_string_chunk_insert(findings->strings, text));
}

void findings_add_module(struct findings *findings, struct examined module)
{
    struct examined *known = g_hash_table_lookup(findings->modules_by_path, module.path);
    if (!known) {
        known = g_memdup2(&module, sizeof module);
        g_ptr_array_add(findings->modules, known);
        g_hash_table_insert(findings->modules_by_path, (char *)module.path, known);
    } else if (module.counts && !known->counts) {
        *known = module;
    }
}

bool findings_are_incomplete(const struct findings *findings)
{
    bool is_incomplete = findings->counting_gaps > 0;
    for (unsigned i = 0; i < findings->modules->len; i++)
        is_incomplete |= ((const struct examined *)findings->modules->pdata[i])->counts;
    return is_incomplete;
}

void finding_add_note(struct finding *finding, const char *text, struct location location,
                      GArray *stack)
{
    stack = stack ? stack : g_array_new(false, false, sizeof(struct frame));
    for (unsigned i = 0; !location.line && i < stack->len; i++) {
        struct location candidate = g_array_index(stack, struct frame, i).location;
        if (candidate.line && candidate.file[0] == '/' &&
            !g_str_has_prefix(candidate.file, "/usr/"))
            location = candidate;
    }
    struct note note = {text, location, stack};
    g_array_append_val(finding->notes, note);
}

static int compare_findings(const void *left, const void *right)
{
    return (int)(*(const struct finding *const *)left)->kind -
           (int)(*(const struct finding *const *)right)->kind;
}

static int compare_modules(const void *left, const void *right)
{
    return (int)(*(const struct examined *const *)right)->is_users -
           (int)(*(const struct examined *const *)left)->is_users;
}

/* A finding concerns the variable's own module and file, and those of the code that uses it. */
static bool is_selected(const struct findings *findings, const struct finding *finding)
{
    bool selected = findings_select(findings, finding->module) ||
                    findings_select(findings, finding->definition.file);
    for (unsigned i = 0; i < finding->notes->len; i++) {
        const GArray *stack = g_array_index(finding->notes, struct note, i).stack;
        for (unsigned j = 0; j < stack->len; j++) {
            const struct frame *frame = &g_array_index(stack, struct frame, j);
            selected |= findings_select(findings, frame->module) ||
                        findings_select(findings, frame->location.file);
        }
    }
    return selected;
}

/* Of two findings about one variable, whether the first explains the second. */
static bool explains(enum finding_kind cause, enum finding_kind effect)
{
    return (cause == FINDING_USE_BEFORE_INIT && effect == FINDING_ORDER_DEPENDENT) ||
           (cause == FINDING_DOUBLE_INIT &&
            (effect == FINDING_ORDER_DEPENDENT || effect <= FINDING_USE_AFTER_DESTROY));
}

void findings_settle(struct findings *findings)
{
    for (unsigned i = 0; i < findings->list->len; i++) {
        const struct finding *cause = findings->list->pdata[i];
        for (enum finding_kind effect = 0; effect < FINDING_KINDS; effect++)
            if (explains(cause->kind, effect))
                findings_is_new(findings, "explained %d %s %s", effect, cause->module,
                                cause->variable);
    }
    for (unsigned i = findings->list->len; i-- > 0;) {
        const struct finding *finding = findings->list->pdata[i];
        g_autofree char *key = g_strdup_printf("explained %d %s %s", finding->kind, finding->module,
                                               finding->variable);
        if (g_hash_table_contains(findings->known, key) || !is_selected(findings, finding))
            g_ptr_array_remove_index(findings->list, i);
    }
    g_ptr_array_sort(findings->list, compare_findings);
    g_ptr_array_sort(findings->modules, compare_modules);
}

unsigned findings_count_new(const struct findings *findings)
{
    unsigned count = 0;
    for (unsigned i = 0; i < findings->list->len; i++)
        count += !((const struct finding *)findings->list->pdata[i])->accepted;
    return count;
}
