#include "run/recording/omissions.h"

#include "base/text.h"

#include <inttypes.h>

struct notes {
    GPtrArray *list;
    GHashTable *said;
};

G_GNUC_PRINTF(2, 3) static void note(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_hash_table_contains(notes->said, text)) {
        g_hash_table_add(notes->said, text);
        g_ptr_array_add(notes->list, g_steal_pointer(&text));
    }
}

static void note_mapping(struct notes *notes, const struct mapping *mapping)
{
    const char *name = base_name(mapping->model->path);
    if (mapping->flags & MODULE_HIDDEN_HANDLERS)
        note(notes,
             "%s: its C library has no symbols to hook, so first uses and exit handlers are not "
             "seen; use an unstripped build",
             name);
    else if (mapping->flags & MODULE_HIDDEN_GUARDS)
        note(notes,
             "%s is stripped and may have its own C++ runtime, whose first uses are not seen",
             name);
    if (mapping->flags & MODULE_HIDDEN_EXECS)
        note(notes,
             "%s can start programs unseen, so some may not be followed, and it may keep the "
             "agent's environment variables",
             name);
    if (!mapping->model->contents)
        note(notes, "%s has no names, because it could not be read: %s", mapping->model->path,
             mapping->model->problem);
}

GPtrArray *omissions_of(const struct history *history)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    struct notes notes = {g_ptr_array_new_with_free_func(g_free), said};
    const struct recording *recording = history->recording;
    if (recording->dropped > 0)
        note(&notes,
             "the recording filled its %" PRIu64 " MB, and the last %" PRIu64
             " records were dropped; programs that started after that were not followed",
             MIN(recording->used, recording->capacity) >> 20, recording->dropped);
    if (history_dropped_first_uses(history) > 0)
        note(&notes, "%" PRIu64 " first uses were dropped: only the first %d are recorded",
             history_dropped_first_uses(history), MAX_FIRST_USES);
    for (unsigned i = 0; i < history->unfollowed->len; i++) {
        const struct unfollowed *program = history->unfollowed->pdata[i];
        note(&notes, "%s was not followed: %s", program->path,
             program->reason ? program->reason : "the agent had not started in it by the end");
    }
    for (unsigned i = 0; i < history->processes->len; i++) {
        const GPtrArray *mappings = ((struct process *)history->processes->pdata[i])->mappings;
        for (unsigned j = 0; j < mappings->len; j++)
            note_mapping(&notes, mappings->pdata[j]);
    }
    return notes.list;
}
