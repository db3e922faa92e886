#include "analysis/models.h"

#include <sys/stat.h>

struct models {
    GHashTable *by_version; /* owns them */
    GHashTable *latest_by_path;
    const char *const *debug_directories;
};

static void model_free(void *pointer)
{
    struct model *model = pointer;
    binary_free(model->binary);
    if (model->contents)
        g_bytes_unref(model->contents);
    g_free(model->problem);
    g_free(model->path);
    g_free(model);
}

struct models *models_new(const char *const *debug_directories)
{
    struct models *models = g_new(struct models, 1);
    *models = (struct models){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, model_free),
                              g_hash_table_new(g_str_hash, g_str_equal), debug_directories};
    return models;
}

void models_free(struct models *models)
{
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
        g_hash_table_insert(models->by_version, g_steal_pointer(&version), model);
    }
    g_hash_table_replace(models->latest_by_path, model->path, model);
    return model;
}

struct binary *model_outline(struct model *model)
{
    if (!model->binary && !model->problem) {
        g_autoptr(GError) error = NULL;
        struct binary_options options = {.debug_directories = model->owner->debug_directories,
                                         .file_backed = true,
                                         .outline = true};
        model->binary = binary_read(model->path, model->contents, &options, &error);
        model->problem = error ? g_strdup(error->message) : NULL;
    }
    return model->binary;
}

struct binary *model_binary(struct model *model)
{
    if (model_outline(model))
        binary_examine(model->binary);
    return model->binary;
}
