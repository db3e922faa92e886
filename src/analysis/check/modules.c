#include "analysis/check/modules.h"

#include "binary/names.h"

#include <string.h>

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

const char *mapping_name(const struct mapping *mapping)
{
    return mapping ? base_name(mapping->model->path) : "no module";
}

const char *scene_program(const struct scene *scene)
{
    const char *path = process_executable(scene->process);
    return *path ? base_name(path) : "the program";
}

bool mapping_is_system(const struct mapping *mapping)
{
    static const char *const names[] = {
        "libc.so",      "libm.so",       "libstdc++.so", "libgcc_s.so",  "libc++.so",
        "libc++abi.so", "libpthread.so", "libdl.so",     "libunwind.so", NULL};
    return mapping->flags & MODULE_LOADER || has_any_prefix(mapping_name(mapping), names);
}

bool variable_is_system(const struct variable *variable)
{
    static const char *const namespaces[] = {"std::", "__gnu_", "__cxxabiv1::", NULL};
    /* libstdc++'s own objects go by their file's name, where a program's go by their source's. */
    return has_any_prefix(variable->name, namespaces) ||
           (variable->file && g_str_has_suffix(variable->file, ".o") &&
            g_str_has_prefix(variable->name, "(anonymous namespace)::"));
}

struct binary *mapping_binary(const struct mapping *mapping)
{
    return mapping && !mapping_is_system(mapping) ? model_binary(mapping->model) : NULL;
}

static void *find_sanitizer(struct model *model)
{
    GArray *functions = model->binary->symbols.functions;
    for (unsigned i = 0; i < functions->len; i++) {
        struct symbol *function = &g_array_index(functions, struct symbol, i);
        if (strcmp(function->name, "__sanitizer_set_report_path") == 0)
            return function;
    }
    return NULL;
}

bool mapping_has_sanitizer(const struct mapping *mapping)
{
    static const char *const runtimes[] = {"libasan.so", "libtsan.so", "liblsan.so", "libclang_rt.",
                                           NULL};
    return mapping->flags & MODULE_EXECUTABLE && mapping_binary(mapping)
               ? model_fact(mapping->model, find_sanitizer) != NULL
               : has_any_prefix(mapping_name(mapping), runtimes);
}

static bool answers_to(const struct mapping *mapping, const char *name)
{
    const struct binary *binary = mapping_binary(mapping);
    return strcmp(mapping_name(mapping), base_name(name)) == 0 ||
           (binary && g_strcmp0(image_dynamic_string(binary->image, DT_SONAME), name) == 0);
}

/* `others` are those not yet visited. */
static bool reaches(struct mapping *user, const struct mapping *needed, GPtrArray *others)
{
    const struct binary *binary = mapping_binary(user);
    for (unsigned i = 0; binary && i < binary->image->dynamic->len; i++) {
        GElf_Dyn entry = g_array_index(binary->image->dynamic, GElf_Dyn, i);
        const char *name =
            entry.d_tag == DT_NEEDED
                ? image_string(binary->image,
                               image_dynamic(binary->image, DT_STRTAB) + entry.d_un.d_val)
                : NULL;
        for (unsigned j = 0; name && j < others->len; j++) {
            if (!answers_to(others->pdata[j], name))
                continue;
            struct mapping *next = g_ptr_array_steal_index(others, j);
            if (next == needed || reaches(next, needed, others))
                return true;
            break;
        }
    }
    return false;
}

bool mapping_depends_on(struct scene *scene, struct mapping *user, const struct mapping *needed)
{
    g_autoptr(GPtrArray) others = process_mappings(scene->process, scene->checker->history->cursor);
    return user->flags & MODULE_EXECUTABLE || reaches(user, needed, others);
}

int routine_priority(const struct routine *routine)
{
    enum { DEFAULT_PRIORITY = 65535 };
    return routine && routine->priority != NO_PRIORITY ? routine->priority : DEFAULT_PRIORITY;
}

struct mapping *span_mapping(const struct scene *scene, const struct span *span)
{
    return process_mapping_at(span->process, span->address, scene_place(scene, span->begin));
}

struct routine *span_routine(const struct scene *scene, const struct span *span)
{
    const struct mapping *mapping = span_mapping(scene, span);
    return mapping_binary(mapping) ? model_routine_at(mapping->model, span->address - mapping->bias)
                                   : NULL;
}
