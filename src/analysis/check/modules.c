#include "analysis/check/modules.h"

#include "binary/code/x86.h"
#include "binary/dwarf/statements.h"
#include "binary/names.h"

#include <string.h>

struct module_facts *module_facts(struct checker *checker, struct model *model)
{
    struct module_facts *facts = g_hash_table_lookup(checker->facts, model);
    if (!facts) {
        facts = g_new0(struct module_facts, 1);
        g_hash_table_insert(checker->facts, model, facts);
    }
    return facts;
}

void module_facts_free(void *pointer)
{
    struct module_facts *facts = pointer;
    g_clear_pointer(&facts->bare_guards, g_array_unref);
    g_clear_pointer(&facts->sites, g_array_unref);
    g_clear_pointer(&facts->mentions, g_hash_table_unref);
    g_clear_pointer(&facts->slots, g_hash_table_unref);
    g_clear_pointer(&facts->pointed_to, g_hash_table_unref);
    g_clear_pointer(&facts->functions, g_hash_table_unref);
    g_clear_pointer(&facts->initializers, g_hash_table_unref);
    g_clear_pointer(&facts->by_symbol, g_hash_table_unref);
    g_free(facts);
}

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

bool mapping_is_system(const struct mapping *mapping)
{
    static const char *const names[] = {
        "libc.so",      "libm.so",       "libstdc++.so", "libgcc_s.so",  "libc++.so",
        "libc++abi.so", "libpthread.so", "libdl.so",     "libunwind.so", NULL};
    return mapping->flags & MODULE_LOADER || has_any_prefix(base_name(mapping->model->path), names);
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

bool scene_has_sanitizer(struct scene *scene)
{
    static const char *const runtimes[] = {"libasan.so", "libtsan.so", "liblsan.so", "libclang_rt.",
                                           NULL};
    g_autoptr(GPtrArray) mappings =
        process_mappings(scene->process, scene->checker->history->cursor);
    bool found = false;
    for (unsigned i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = mappings->pdata[i];
        const struct binary *binary =
            mapping->flags & MODULE_EXECUTABLE ? mapping_binary(mapping) : NULL;
        struct module_facts *facts = module_facts(scene->checker, mapping->model);
        const GArray *functions =
            binary && !facts->searched_for_sanitizer ? binary->symbols.functions : NULL;
        for (unsigned j = 0; functions && j < functions->len; j++)
            facts->sanitized |= strcmp(g_array_index(functions, struct symbol, j).name,
                                       "__sanitizer_set_report_path") == 0;
        facts->searched_for_sanitizer |= functions != NULL;
        found |= facts->sanitized || has_any_prefix(base_name(mapping->model->path), runtimes);
    }
    return found;
}

static bool answers_to(const struct mapping *mapping, const char *name)
{
    const struct binary *binary = mapping_binary(mapping);
    return strcmp(base_name(mapping->model->path), base_name(name)) == 0 ||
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

static struct variable *variable_by_symbol(struct checker *checker, struct mapping *mapping,
                                           const char *symbol)
{
    const struct binary *binary = mapping_binary(mapping);
    struct module_facts *facts = module_facts(checker, mapping->model);
    if (binary && !facts->by_symbol) {
        facts->by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
        for (unsigned i = 0; i < binary->variables->len; i++) {
            struct variable *variable = binary->variables->pdata[i];
            if (!variable->local)
                g_hash_table_insert(facts->by_symbol, (char *)variable->symbol, variable);
        }
    }
    g_autofree char *stem = g_strndup(symbol, strcspn(symbol, "@"));
    return binary ? g_hash_table_lookup(facts->by_symbol, stem) : NULL;
}

struct subject subject_at(struct scene *scene, uint64_t address, uint64_t place)
{
    struct mapping *home = process_mapping_at(scene->process, address, place);
    struct subject subject = {home, NULL, {address, 1}, NULL};
    const struct binary *binary = mapping_binary(home);
    if (!binary)
        return subject;
    const struct extent *extent = binary_extent_at(binary, address - home->bias);
    const struct symbol *copy =
        extent ? NULL : symbol_at(binary->symbols.objects, address - home->bias);
    if (extent || copy) {
        subject.range = extent ? extent->range : copy->range;
        subject.range.start += home->bias;
        subject.variable = extent ? extent->variable : NULL;
    }
    g_autoptr(GPtrArray) mappings = copy ? process_mappings(scene->process, place) : NULL;
    for (unsigned i = 0; mappings && !subject.variable && i < mappings->len; i++)
        if ((subject.variable = variable_by_symbol(scene->checker, mappings->pdata[i], copy->name)))
            subject.mapping = mappings->pdata[i];
    return subject;
}

struct site {
    uint64_t address; /* first, for count_up_to */
    struct variable *variable;
};

static const GArray *sites_of(struct checker *checker, struct model *model)
{
    struct module_facts *facts = module_facts(checker, model);
    if (facts->sites)
        return facts->sites;
    facts->sites = g_array_new(false, false, sizeof(struct site));
    const GPtrArray *variables = model->binary->variables;
    for (unsigned i = 0; i < variables->len; i++) {
        struct variable *variable = variables->pdata[i];
        struct site site = {variable->site, variable};
        if (site.address && variable->init == INIT_STARTUP)
            g_array_append_val(facts->sites, site);
    }
    g_array_sort(facts->sites, compare_addresses);
    return facts->sites;
}

struct variable *variable_at_statement(struct checker *checker, struct model *model,
                                       uint64_t address, bool *is_certain)
{
    struct binary *binary = model->binary;
    *is_certain = false;
    if (binary->debug) {
        struct statement statement = statement_at(binary->debug, &binary->code, address);
        const struct definition *owner = statement_owner(binary->debug, &statement);
        const struct extent *extent = owner ? binary_extent_at(binary, owner->address) : NULL;
        /* An optimizer's lines are loose, except those of calls. */
        struct instruction instruction;
        bool is_call = statement.inlined || (x86_decode(binary->image, address, &instruction) &&
                                             instruction.operation == OP_CALL);
        *is_certain =
            is_call && extent && extent->variable && extent->variable->init == INIT_STARTUP;
        if (*is_certain)
            return extent->variable;
    }
    /* A definition's code leads up to the instruction that initializes it. */
    const GArray *sites = sites_of(checker, model);
    size_t next = count_up_to(sites->data, sites->len, sizeof(struct site), address - 1);
    const struct site *site = next < sites->len ? &g_array_index(sites, struct site, next) : NULL;
    return site && range_contains(code_function_at(&binary->code, address), site->address)
               ? site->variable
               : NULL;
}

const char *unit_path_of_statement(struct binary *binary, uint64_t address)
{
    struct unit *unit = statement_at(binary->debug, &binary->code, address).unit;
    return unit && !unit_is_merged(unit) ? dwarf_diename(&unit->contents) : NULL;
}

const struct symbol *function_by_symbol(struct checker *checker, struct model *model,
                                        const char *symbol)
{
    struct module_facts *facts = module_facts(checker, model);
    GArray *functions = model->binary->symbols.functions;
    if (!facts->functions) {
        facts->functions = g_hash_table_new(g_str_hash, g_str_equal);
        for (unsigned i = 0; i < functions->len; i++) {
            struct symbol *function = &g_array_index(functions, struct symbol, i);
            if (!function->local)
                g_hash_table_insert(facts->functions, (char *)function->name, function);
        }
    }
    return g_hash_table_lookup(facts->functions, symbol);
}

const char *scene_program(const struct scene *scene)
{
    const struct process *process = scene->process;
    while (process->parent)
        process = process->parent;
    const struct mapping *first = process->mappings->len ? process->mappings->pdata[0] : NULL;
    return first ? base_name(first->model->path) : "the program";
}
