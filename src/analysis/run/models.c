#include "analysis/run/models.h"

#include "progress/progress.h"

#include <sys/stat.h>

enum { MAX_READERS = 3 };

struct models {
    GHashTable *by_version; /* owns them */
    GHashTable *latest_by_path;
    const char *const *debug_directories;
    GThreadPool *readers; /* or NULL */
};

static void model_free(void *pointer)
{
    struct model *model = pointer;
    binary_free(model->binary);
    if (model->contents)
        g_bytes_unref(model->contents);
    g_mutex_clear(&model->reading);
    g_free(model->problem);
    g_free(model->path);
    g_free(model);
}

struct models *models_new(const char *const *debug_directories)
{
    struct models *models = g_new(struct models, 1);
    *models = (struct models){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, model_free),
                              g_hash_table_new(g_str_hash, g_str_equal), debug_directories, NULL};
    return models;
}

void models_free(struct models *models)
{
    if (models->readers)
        g_thread_pool_free(models->readers, true, true);
    g_hash_table_unref(models->latest_by_path);
    g_hash_table_unref(models->by_version);
    g_free(models);
}

struct model *models_find(struct models *models, const char *path)
{
    struct stat status = {0};
    struct model *model = g_hash_table_lookup(models->latest_by_path, path);
    if (stat(path, &status) != 0 && model)
        return model;

    g_autofree char *version =
        g_strdup_printf("%ju %jd.%ld %s", (uintmax_t)status.st_ino, (intmax_t)status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec, path);
    model = g_hash_table_lookup(models->by_version, version);
    if (!model) {
        g_autoptr(GError) error = NULL;
        model = g_new(struct model, 1);
        *model = (struct model){g_strdup(path), map_file(path, &error), .owner = models};
        model->problem = error ? g_strdup(error->message) : NULL;
        g_mutex_init(&model->reading);
        g_hash_table_insert(models->by_version, g_steal_pointer(&version), model);
    }
    g_hash_table_replace(models->latest_by_path, model->path, model);
    return model;
}

struct binary *model_outline(struct model *model)
{
    PROGRESS_READING(model->path);
    g_mutex_lock(&model->reading);
    if (!model->binary && !model->problem) {
        g_autoptr(GError) error = NULL;
        struct binary_options options = {.debug_directories = model->owner->debug_directories,
                                         .file_backed = true,
                                         .outline = true};
        model->binary = binary_read(model->path, model->contents, &options, &error);
        model->problem = error ? g_strdup(error->message) : NULL;
    }
    g_mutex_unlock(&model->reading);
    return model->binary;
}

static void read_outline(void *model, G_GNUC_UNUSED void *context)
{
    model_outline(model);
}

void models_read_ahead(struct models *models, struct model *model)
{
    int spare = (int)g_get_num_processors() - 1;
    if (!models->readers && spare > 0)
        models->readers =
            g_thread_pool_new(read_outline, NULL, MIN(spare, MAX_READERS), false, NULL);
    if (models->readers)
        g_thread_pool_push(models->readers, model, NULL);
}

struct binary *model_binary(struct model *model)
{
    if (model_outline(model))
        binary_examine(model->binary);
    return model->binary;
}
