/* A table from a text to the queue of items that share it. */
#ifndef ONSET_BASE_GROUPS_H
#define ONSET_BASE_GROUPS_H

#include <glib.h>

static inline GHashTable *groups_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
}

/* Takes `key`. */
static inline void groups_add(GHashTable *groups, char *key, void *item)
{
    GQueue *group = g_hash_table_lookup(groups, key);
    if (group) {
        g_free(key);
    } else {
        group = g_queue_new();
        g_hash_table_insert(groups, key, group);
    }
    g_queue_push_tail(group, item);
}

/* Removes and returns the first item of a group, or NULL. */
static inline void *groups_take(GHashTable *groups, const char *key)
{
    GQueue *group = g_hash_table_lookup(groups, key);
    return group ? g_queue_pop_head(group) : NULL;
}

#endif
