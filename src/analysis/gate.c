#include "analysis/gate.h"

#include "binary/names.h"

#include <string.h>

#define DIGITS "0123456789"

static void add(struct gate *gate, const char *kind, const char *place, const char *name,
                struct gate_subject subject)
{
    struct gate_subject *kept = g_memdup2(&subject, sizeof subject);
    g_ptr_array_add(gate->subjects, kept);
    baseline_add(gate->current, kind, place, name, kept);
}

/* Debug information is never used here, so that -g cannot change an entry. */
static const char *place_of(const struct binary *binary, const struct routine *routine)
{
    return routine->symbol ? routine->file : base_name(binary->path);
}

/* A generated name holds a counter, or the first symbol of the file, and neither lasts. */
static const char *lasting_name(const struct routine *routine)
{
    return !routine->symbol ? "(unnamed)" : routine->generated ? "(globals)" : routine->name;
}

static void add_initializer(struct gate *gate, struct binary *binary, const struct routine *routine)
{
    struct gate_subject subject = {binary, NULL, routine};
    const char *place = place_of(binary, routine);
    /* Clang gives each template or inline variable a routine in every file that uses it. Which
     * file's copy is kept depends on the link, and the variable has an entry of its own. */
    bool per_variable = routine->symbol && !(binary->gaps & GAP_CPU) &&
                        (g_str_has_prefix(routine->symbol, "__cxx_global_var_init") ||
                         g_str_has_prefix(routine->symbol, "??__E")) &&
                        routine->constructs->len + routine->registers->len > 0;
    gate->without_lines += routine->generated &&
                           !(binary->debug && debug_info_unit_at(binary->debug, routine->address));
    if (!per_variable)
        add(gate, "initializer", place, lasting_name(routine), subject);
    for (unsigned i = 0; i < routine->handlers->len; i++)
        add(gate, "destructor", place, routine->handlers->pdata[i], subject);
    for (unsigned i = 0; i < routine->unnamed_destructors; i++)
        add(gate, "destructor", place, "(unnamed)", subject);
}

static void add_variable(struct gate *gate, struct binary *binary, struct variable *variable)
{
    struct gate_subject subject = {binary, variable, NULL};
    /* Only the file tells apart the statics that share a name. */
    bool internal = variable->scope == SCOPE_FILE ||
                    (variable->scope == SCOPE_FUNCTION && name_is_internal(variable->symbol));
    const char *place = internal ? variable->file : NULL;
    /* Without lines, a call on a variable may or may not construct it, and the gate takes no risk.
     */
    bool suspect = variable->uncertain && variable->init == INIT_ZERO && !(binary->gaps & GAP_CPU);
    if (variable->init == INIT_STARTUP || suspect)
        add(gate, "variable", place, variable->name, subject);
    else if (variable->init >= INIT_FIRST_USE && gate->first_use)
        add(gate, "first-use", place, variable->name, subject);
    if (variable->destructor)
        add(gate, "destructor", place, variable->name, subject);
}

static void add_binary(struct gate *gate, struct binary *binary)
{
    gate->partial += binary->gaps != 0;
    for (unsigned i = 0; i < binary->initializers->len; i++) {
        const struct routine *routine = binary->initializers->pdata[i];
        if (!routine->toolchain)
            add_initializer(gate, binary, routine);
    }
    for (unsigned i = 0; i < binary->variables->len; i++)
        add_variable(gate, binary, binary->variables->pdata[i]);
    for (unsigned i = 0; i < binary->finalizers->len; i++) {
        const struct routine *routine = binary->finalizers->pdata[i];
        if (!routine->toolchain)
            add(gate, "destructor", place_of(binary, routine), lasting_name(routine),
                (struct gate_subject){binary, NULL, routine});
    }
}

void gate_init(struct gate *gate, const struct scan *scan, bool first_use)
{
    *gate = (struct gate){.current = baseline_new(),
                          .subjects = g_ptr_array_new_with_free_func(g_free),
                          .first_use = first_use};
    for (unsigned i = 0; i < scan->inputs->len; i++) {
        const struct input *input = scan->inputs->pdata[i];
        for (unsigned j = 0; !input->repeated && j < input->binaries->len; j++)
            add_binary(gate, input->binaries->pdata[j]);
    }
}

/* Whether two names differ in nothing but the number `ours` has at `number`. */
static bool differs_only_at(const char *ours, const char *number, const char *theirs)
{
    size_t before = (size_t)(number - ours);
    return strncmp(ours, theirs, before) == 0 && g_ascii_isdigit(theirs[before]) &&
           strcmp(number + strspn(number, DIGITS),
                  theirs + before + strspn(theirs + before, DIGITS)) == 0;
}

/* The number in a name that an edit further up the file changes, or NULL: the __LINE__ that a macro
 * has pasted in, or Clang's count of lambdas and unnamed types. */
static const char *passing_number(const struct baseline_entry *entry)
{
    const char *name = entry->name, *counted = strstr(name, "$_");
    if (counted)
        return counted + strlen("$_");
    if (!strpbrk(name, DIGITS))
        return NULL;
    unsigned line = gate_location(entry).line;
    for (const char *at = name; line && (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS))
        if (g_ascii_strtoull(at, NULL, 10) == line)
            return at;
    return NULL;
}

/* Cancels each new entry against one that is gone, if it was only renumbered. */
static void cancel_renumbered(GPtrArray *added, GPtrArray *gone)
{
    for (unsigned i = added->len; gone->len > 0 && i-- > 0;) {
        const struct baseline_entry *entry = added->pdata[i];
        const char *number = passing_number(entry);
        for (unsigned j = gone->len; number && j-- > 0;) {
            const struct baseline_entry *old = gone->pdata[j];
            if (differs_only_at(entry->name, number, old->name) &&
                strcmp(entry->kind, old->kind) == 0 && strcmp(entry->place, old->place) == 0) {
                g_ptr_array_remove_index(added, i);
                g_ptr_array_remove_index(gone, j);
                break;
            }
        }
    }
}

void gate_compare(struct gate *gate, const struct baseline *accepted, bool complete)
{
    gate->added = baseline_subtract(gate->current, accepted, BASELINE_SCAN);
    gate->gone = g_ptr_array_new();
    g_autoptr(GPtrArray) unmatched = baseline_subtract(accepted, gate->current, BASELINE_SCAN);
    cancel_renumbered(gate->added, unmatched);
    /* What was not looked for is not gone. */
    for (unsigned i = 0; complete && i < unmatched->len; i++) {
        struct baseline_entry *entry = unmatched->pdata[i];
        if (gate->first_use || strcmp(entry->kind, "first-use") != 0)
            g_ptr_array_add(gate->gone, entry);
    }
    gate->verdict = gate->added->len > 0 ? GATE_FAILED : complete ? GATE_PASSED : GATE_UNDECIDED;
}

void gate_clear(struct gate *gate)
{
    baseline_free(gate->current);
    g_clear_pointer(&gate->subjects, g_ptr_array_unref);
    g_clear_pointer(&gate->added, g_ptr_array_unref);
    g_clear_pointer(&gate->gone, g_ptr_array_unref);
}

struct location gate_location(const struct baseline_entry *entry)
{
    const struct gate_subject *subject = entry->subject;
    if (subject->variable)
        return binary_variable_location(subject->binary, subject->variable);
    struct location location = binary_routine_location(subject->binary, subject->routine);
    /* A generated routine has no line of its own, but what it initializes has. */
    if (location.line == 0 && subject->routine->constructs->len > 0) {
        const GPtrArray *variables = subject->routine->constructs;
        struct location last =
            binary_variable_location(subject->binary, variables->pdata[variables->len - 1]);
        if (!location.file || last.file == location.file)
            return last;
    }
    return location;
}
