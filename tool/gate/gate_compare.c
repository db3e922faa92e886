/* Which differences from the accepted baseline count. gate.h declares this. */
#include "base/groups.h"
#include "gate/gate.h"

#include <string.h>

#define DIGITS "0123456789"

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

static bool is_list_mark(const struct baseline_entry *entry)
{
    return gate_is_side_effect(entry) && strcmp(entry->name, GATE_LISTED) == 0;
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
        if (!gate_is_side_effect(added->pdata[i]))
            g_hash_table_add(explained, (void *)routine_behind(added->pdata[i]));
    for (unsigned i = 0; i < added->len; i++)
        if (is_list_mark(added->pdata[i]) &&
            g_hash_table_add(explained, (void *)routine_behind(added->pdata[i])))
            gate->uncompared++;
    for (unsigned i = 0; i < added->len; i++)
        if (gate_is_side_effect(added->pdata[i]) &&
            g_hash_table_contains(explained, routine_behind(added->pdata[i])))
            g_hash_table_add(dropped, added->pdata[i]);
}

/* An optimizer trades one call for another as it pleases, so only growth in a file counts. But the
 * side effects of a variable that is gone must not pay for new ones. */
static void drop_traded_effects(const GPtrArray *added, const GPtrArray *gone, GHashTable *dropped)
{
    g_autoptr(GHashTable) by_place = groups_new();
    for (unsigned i = 0; i < gone->len; i++) {
        struct baseline_entry *entry = gone->pdata[i];
        if (strcmp(entry->kind, "variable") == 0)
            return;
        if (gate_is_side_effect(entry) && !is_list_mark(entry))
            groups_add(by_place, g_strdup(entry->place), entry);
    }
    for (unsigned i = 0; i < added->len; i++) {
        struct baseline_entry *entry = added->pdata[i];
        if (gate_is_side_effect(entry) && !g_hash_table_contains(dropped, entry) &&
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
        if (gate_is_side_effect(entry) ? !g_hash_table_contains(listed, entry->place)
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
