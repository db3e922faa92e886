#include "analysis/gate.h"

#include "binary/groups.h"
#include "binary/names.h"

#include <string.h>

#define DIGITS "0123456789"
/* Tells an initializer without side effects from one whose side effects were not recorded. */
#define LISTED "(listed)"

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

static void add_side_effects(struct gate *gate, const char *place, struct gate_subject subject)
{
    const GArray *effects = subject.routine->side_effects;
    add(gate, "side-effect", place, LISTED, subject);
    for (unsigned i = 0; i < effects->len; i++) {
        struct side_effect effect = g_array_index(effects, struct side_effect, i);
        g_autofree char *callee = effect.symbol ? name_demangle(effect.symbol) : NULL;
        g_autofree char *name = effect.variable
                                    ? g_strconcat("writes ", effect.variable->name, NULL)
                                    : g_strconcat("calls ", callee ? callee : "(unnamed)", NULL);
        add(gate, "side-effect", place, name, subject);
    }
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
    if (!per_variable)
        add(gate, "initializer", place, lasting_name(routine), subject);
    if (!per_variable && routine->side_effects)
        add_side_effects(gate, place, subject);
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
    /* Without lines, code may or may not construct a variable, and the gate takes no risk. */
    bool suspect =
        variable->uncertain && variable->init <= INIT_CONSTANT && !(binary->gaps & GAP_CPU);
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

/* The entry's key with a mark in the place of the number at `number`. */
static char *key_around(const struct baseline_entry *entry, const char *number)
{
    return g_strdup_printf("%s %s %.*s\n%s", entry->kind, entry->place, (int)(number - entry->name),
                           entry->name, number + strspn(number, DIGITS));
}

static void keep_unless_in(GPtrArray *list, GHashTable *dropped)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < list->len; i++)
        if (!g_hash_table_contains(dropped, list->pdata[i]))
            list->pdata[kept++] = list->pdata[i];
    g_ptr_array_set_size(list, (int)kept);
}

/* Cancels each new entry against one that is gone, if it was only renumbered. */
static void cancel_renumbered(GPtrArray *added, GPtrArray *gone)
{
    g_autoptr(GHashTable) waiting = groups_new();
    g_autoptr(GHashTable) cancelled = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; gone->len > 0 && i < added->len; i++) {
        const char *number = passing_number(added->pdata[i]);
        if (number)
            groups_add(waiting, key_around(added->pdata[i], number), added->pdata[i]);
    }
    for (unsigned i = 0; g_hash_table_size(waiting) > 0 && i < gone->len; i++) {
        struct baseline_entry *old = gone->pdata[i], *renumbered = NULL;
        for (const char *at = old->name; !renumbered && (at = strpbrk(at, DIGITS));
             at += strspn(at, DIGITS)) {
            g_autofree char *key = key_around(old, at);
            renumbered = groups_take(waiting, key);
        }
        if (renumbered) {
            g_hash_table_add(cancelled, renumbered);
            g_hash_table_add(cancelled, old);
        }
    }
    keep_unless_in(added, cancelled);
    keep_unless_in(gone, cancelled);
}

static bool is_side_effect(const struct baseline_entry *entry)
{
    return strcmp(entry->kind, "side-effect") == 0;
}

static bool is_list_mark(const struct baseline_entry *entry)
{
    return is_side_effect(entry) && strcmp(entry->name, LISTED) == 0;
}

static const struct routine *routine_behind(const struct baseline_entry *entry)
{
    const struct gate_subject *subject = entry->subject;
    return subject->variable ? subject->variable->initializer : subject->routine;
}

/* A new side effect says nothing if its routine has a new entry of another kind, or if the baseline
 * lists none for that routine. */
static void drop_explained_effects(struct gate *gate, GHashTable *dropped)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    const GPtrArray *added = gate->added;
    for (unsigned i = 0; i < added->len; i++)
        if (!is_side_effect(added->pdata[i]))
            g_hash_table_add(explained, (void *)routine_behind(added->pdata[i]));
    for (unsigned i = 0; i < added->len; i++)
        if (is_list_mark(added->pdata[i]) &&
            g_hash_table_add(explained, (void *)routine_behind(added->pdata[i])))
            gate->uncompared++;
    for (unsigned i = 0; i < added->len; i++)
        if (is_side_effect(added->pdata[i]) &&
            g_hash_table_contains(explained, routine_behind(added->pdata[i])))
            g_hash_table_add(dropped, added->pdata[i]);
}

/* An optimizer trades one call for another as it pleases, so only growth in a file counts. A
 * variable that is gone takes its side effects along, though, and they must not pay for new ones.
 */
static void drop_traded_effects(const GPtrArray *added, const GPtrArray *gone, GHashTable *dropped)
{
    g_autoptr(GHashTable) by_place = groups_new();
    for (unsigned i = 0; i < gone->len; i++) {
        struct baseline_entry *entry = gone->pdata[i];
        if (strcmp(entry->kind, "variable") == 0)
            return;
        if (is_side_effect(entry) && !is_list_mark(entry))
            groups_add(by_place, g_strdup(entry->place), entry);
    }
    for (unsigned i = 0; i < added->len; i++) {
        struct baseline_entry *entry = added->pdata[i];
        if (is_side_effect(entry) && !g_hash_table_contains(dropped, entry) &&
            groups_take(by_place, entry->place))
            g_hash_table_add(dropped, entry);
    }
}

/* What was not looked for is not gone. */
static void drop_unsought(const struct gate *gate, GHashTable *dropped)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < gate->current->entries->len; i++) {
        struct baseline_entry *entry = gate->current->entries->pdata[i];
        if (is_list_mark(entry))
            g_hash_table_add(listed, entry->place);
    }
    for (unsigned i = 0; i < gate->gone->len; i++) {
        struct baseline_entry *entry = gate->gone->pdata[i];
        if (is_side_effect(entry) ? !g_hash_table_contains(listed, entry->place)
                                  : !gate->first_use && strcmp(entry->kind, "first-use") == 0)
            g_hash_table_add(dropped, entry);
    }
}

void gate_compare(struct gate *gate, const struct baseline *accepted, bool complete)
{
    gate->added = baseline_subtract(gate->current, accepted, BASELINE_SCAN);
    gate->gone = baseline_subtract(accepted, gate->current, BASELINE_SCAN);
    cancel_renumbered(gate->added, gate->gone);
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    drop_explained_effects(gate, dropped);
    drop_traded_effects(gate->added, gate->gone, dropped);
    drop_unsought(gate, dropped);
    keep_unless_in(gate->added, dropped);
    keep_unless_in(gate->gone, dropped);
    if (!complete)
        g_ptr_array_set_size(gate->gone, 0);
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
    if (location.line == 0 && subject->routine->constructs->len > 0 && !is_side_effect(entry)) {
        const GPtrArray *variables = subject->routine->constructs;
        struct location last =
            binary_variable_location(subject->binary, variables->pdata[variables->len - 1]);
        if (!location.file || last.file == location.file)
            return last;
    }
    return location;
}
