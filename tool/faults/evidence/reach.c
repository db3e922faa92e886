#include "faults/evidence/reach.h"

#include "binary/code/flow.h"
#include "binary/code/references.h"
#include "binary/code/x86.h"
#include "faults/evidence/modules.h"
#include "faults/evidence/stacks.h"

#include <string.h>

/* An accessor has returned by the time of the access, and a tail call leaves no frame. */
enum { CALL_DEPTH = 2, MAX_MENTIONS = 100000 };

struct search {
    const struct subject *subject;
    GHashTable *visited; /* functions, by their run-time address */
    unsigned budget;
};

static bool is_the_symbol(const char *name, const struct variable *variable)
{
    size_t length = strcspn(variable->symbol, "@");
    return strncmp(name, variable->symbol, length) == 0 && (!name[length] || name[length] == '@');
}

/* An address in an instruction. */
struct mention {
    uint64_t address;
    const char *import; /* the symbol, if another module defines it */
    bool is_call;
};

static void add_operand(GArray *mentions, const struct binary *binary,
                        const struct operand *operand)
{
    const struct relocations *relocations = &binary->relocations;
    if (!operand->relative &&
        (binary->image->header.e_type != ET_EXEC || operand->kind < OPERAND_IMMEDIATE))
        return;
    const struct slot *slot = relocations_slot(relocations, operand->value);
    struct mention mention = {.address = slot ? slot->value : operand->value,
                              .import = slot ? relocations_import(relocations, slot->value) : NULL};
    g_array_append_val(mentions, mention);
}

/* Of struct mention, for the instructions that start in `code`. */
static GArray *mentions_in(const struct binary *binary, struct range code)
{
    GArray *mentions = g_array_new(false, false, sizeof(struct mention));
    struct instruction instruction;
    for (uint64_t at = code.start;
         range_contains(code, at) && x86_decode(binary->image, at, &instruction);
         at += instruction.length) {
        if (instruction.operation < OP_CALL) {
            add_operand(mentions, binary, &instruction.source);
            add_operand(mentions, binary, &instruction.target);
        } else if (is_direct(&instruction) && !range_contains(code, instruction.target.value)) {
            struct mention call = {.address = instruction.target.value, .is_call = true};
            g_array_append_val(mentions, call);
        }
    }
    return mentions;
}

/* One initializer may be searched for each of thousands of variables. */
static void *list_mentions(struct model *model, uint64_t function)
{
    return mentions_in(model->binary, code_function_at(&model->binary->code, function));
}

static bool is_of_subject(const struct search *search, const struct mapping *mapping,
                          const struct mention *mention)
{
    const struct subject *subject = search->subject;
    return range_contains(subject->range, mapping->bias + mention->address) ||
           (mapping == subject->mapping &&
            range_contains(subject->variable->range, mention->address)) ||
           (mention->import && is_the_symbol(mention->import, subject->variable));
}

static bool function_names(struct search *search, const struct mapping *mapping, uint64_t address,
                           unsigned depth);

static void *index_exported_functions(struct model *model)
{
    GArray *functions = model->binary->symbols.functions;
    GHashTable *by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < functions->len; i++) {
        struct symbol *function = &g_array_index(functions, struct symbol, i);
        if (!function->local)
            g_hash_table_insert(by_symbol, (char *)function->name, function);
    }
    return by_symbol;
}

/* An imported accessor lives with its variable. */
static bool callee_names(struct search *search, const struct mapping *mapping, uint64_t target,
                         unsigned depth)
{
    const struct callee *callee = code_callee(&mapping->model->binary->code, target);
    if (!callee->imported)
        return function_names(search, mapping, callee->address, depth);
    const struct mapping *home = search->subject->mapping;
    const struct symbol *function =
        callee->name && home != mapping
            ? g_hash_table_lookup(model_fact(home->model, index_exported_functions), callee->name)
            : NULL;
    return function && function_names(search, home, function->range.start, depth);
}

/* The code's own operands come first, since they are the cheaper and the likelier. */
static bool any_names(struct search *search, const struct mapping *mapping, const GArray *mentions,
                      unsigned depth)
{
    const struct mention *all = (const struct mention *)mentions->data;
    for (unsigned i = 0; i < mentions->len && search->budget > 0; i++, search->budget--)
        if (!all[i].is_call && is_of_subject(search, mapping, &all[i]))
            return true;
    for (unsigned i = 0; depth > 0 && i < mentions->len && search->budget > 0; i++)
        if (all[i].is_call && callee_names(search, mapping, all[i].address, depth - 1))
            return true;
    return false;
}

static bool function_names(struct search *search, const struct mapping *mapping, uint64_t address,
                           unsigned depth)
{
    struct binary *binary = mapping->model->binary;
    struct range function = code_function_at(&binary->code, address);
    void *key = GSIZE_TO_POINTER(mapping->bias + function.start);
    if (GPOINTER_TO_UINT(g_hash_table_lookup(search->visited, key)) > depth)
        return false;
    g_hash_table_insert(search->visited, key, GUINT_TO_POINTER(depth + 1));

    return any_names(search, mapping, model_fact_at(mapping->model, function.start, list_mentions),
                     depth);
}

struct pointer_search {
    const struct binary *binary;
    const GArray *objects; /* of struct extent */
    struct range hull;     /* around those */
    GHashTable *variables;
};

static void consider_pointer(struct pointer_search *search, uint64_t place, uint64_t value)
{
    const struct extent *target = range_contains(search->hull, value)
                                      ? element_around(search->objects, sizeof *target, value)
                                      : NULL;
    const struct extent *holder = target ? binary_extent_at(search->binary, place) : NULL;
    if (holder && holder->variable != target->variable)
        g_hash_table_add(search->variables, target->variable);
}

/* A pointer is a relocation's addend, or else a word of data that needs none or has a packed one.
 */
static void search_section(struct pointer_search *search, const struct section *section)
{
    const struct binary *binary = search->binary;
    size_t size = section->bytes ? section->range.size : 0;
    Elf64_Rela relocation;
    for (size_t at = 0; section->header.sh_type == SHT_RELA && at + sizeof relocation <= size;
         at += sizeof relocation) {
        memcpy(&relocation, section->bytes + at, sizeof relocation);
        uint64_t value = (uint64_t)relocation.r_addend;
        if (ELF64_R_TYPE(relocation.r_info) == binary->image->machine->absolute64)
            value +=
                symbol_table_address(&binary->relocations.table, ELF64_R_SYM(relocation.r_info));
        consider_pointer(search, relocation.r_offset, value);
    }
    bool is_data = section->header.sh_type == SHT_PROGBITS &&
                   (strstr(section->name, ".data") ||
                    (strstr(section->name, ".rodata") && binary->image->header.e_type == ET_EXEC));
    uint64_t word;
    for (size_t at = 0; is_data && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, section->bytes + at, sizeof word);
        consider_pointer(search, section->range.start + at, word);
    }
}

/* The set of constructed variables that constant data points to. */
static void *find_pointed_to(struct model *model)
{
    const GArray *sections = model->binary->image->mapped, *objects = objects_in(model);
    struct pointer_search search = {model->binary, objects, {0}, g_hash_table_new(NULL, NULL)};
    if (objects->len == 0)
        return search.variables;
    struct range last = g_array_index(objects, struct extent, objects->len - 1).range;
    search.hull.start = g_array_index(objects, struct extent, 0).range.start;
    search.hull.size = last.start + last.size - search.hull.start;
    for (unsigned i = 0; i < sections->len; i++)
        search_section(&search, &g_array_index(sections, struct section, i));
    return search.variables;
}

bool is_reached_by_name(struct scene *scene, const struct object *object, const struct span *user,
                        const struct record *access)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    struct search search = {&object->subject, visited, MAX_MENTIONS};
    g_autoptr(GArray) addresses = stack_unwind(scene, snapshot_of(scene, access));
    const struct mapping *mapping = scene_mapping_at(scene, access->b);
    if (mapping_binary(mapping)) {
        g_autoptr(GArray) own =
            mentions_in(mapping->model->binary, (struct range){access->b - mapping->bias, 1});
        if (any_names(&search, mapping, own, 0))
            return true;
    }
    /* A merged initializer names every variable somewhere. */
    if (user == object->builder)
        g_hash_table_insert(visited, GSIZE_TO_POINTER(user->address),
                            GUINT_TO_POINTER(CALL_DEPTH + 1));
    g_array_append_val(addresses, user->address);
    for (unsigned i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        mapping = scene_mapping_at(scene, address);
        if (mapping_binary(mapping) &&
            function_names(&search, mapping, address - mapping->bias, CALL_DEPTH))
            return true;
    }
    return g_hash_table_contains(model_fact(object->subject.mapping->model, find_pointed_to),
                                 object->subject.variable);
}

/* ---- C++20 modules ---- */

/* An import becomes a call to the module's initializer, whose symbol begins with _ZGI, and which
 * calls those of its own imports in turn. `visited` and `imported` are sets of functions. */
static void follow_imports(struct model *model, uint64_t function, bool is_imported,
                           GHashTable *visited, GHashTable *imported)
{
    if (!g_hash_table_add(is_imported ? imported : visited, GSIZE_TO_POINTER(function)))
        return;
    const GArray *mentions = model_fact_at(model, function, list_mentions);
    for (unsigned i = 0; i < mentions->len; i++) {
        const struct mention *mention = &g_array_index(mentions, struct mention, i);
        const struct callee *callee =
            mention->is_call ? code_callee(&model->binary->code, mention->address) : NULL;
        if (callee && !callee->imported && callee->role == ROLE_INITIALIZER_PART)
            follow_imports(model, callee->address,
                           is_imported || g_str_has_prefix(callee->name, "_ZGI"), visited,
                           imported);
    }
}

static void *list_imported(struct model *model, uint64_t routine)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    GHashTable *imported = g_hash_table_new(NULL, NULL);
    follow_imports(model, routine, false, visited, imported);
    return imported;
}

bool is_imported_by(const struct object *object, const struct routine *user)
{
    struct model *model = object->subject.mapping->model;
    uint64_t home = code_function_at(&model->binary->code, object->subject.variable->site).start;
    return user && g_hash_table_contains(model_fact_at(model, user->address, list_imported),
                                         GSIZE_TO_POINTER(home));
}

/* ---- Accesses that the program never asked for ---- */

struct end_search {
    struct model *model;
    uint64_t end;
    bool found;
};

/* The end of static storage is also the end of the last variable, so code that names that variable
 * does not count. Nor does the C library's, which has reserved names and begins its heap there. */
static void examine_use_of_end(uint64_t site, uint64_t target, void *context)
{
    struct end_search *search = context;
    struct binary *binary = search->model->binary;
    struct range function = code_function_at(&binary->code, site);
    const struct symbol *symbol = symbol_at(binary->symbols.functions, site);
    if (function.size == 0 ||
        (symbol && symbol->name[0] == '_' && !g_str_has_prefix(symbol->name, "_Z")))
        return;
    const struct extent *last = binary_extent_at(binary, search->end - 1);
    const GArray *mentions = model_fact_at(search->model, function.start, list_mentions);
    bool names_end = false;
    for (unsigned i = 0; i < mentions->len; i++) {
        uint64_t address = g_array_index(mentions, struct mention, i).address;
        if (last && range_contains(last->range, address))
            return;
        names_end |= address == target;
    }
    search->found |= names_end;
}

/* Not NULL if the module's code uses `_end`, the linker's symbol for the end of static storage. */
static void *find_use_of_end(struct model *model)
{
    const struct relocations *relocations = &model->binary->relocations;
    for (unsigned i = 0; i < relocations->slots->len; i++) {
        uint64_t value = g_array_index(relocations->slots, struct slot, i).value;
        const char *import = relocations_import(relocations, value);
        if (g_strcmp0(import, "_end") == 0 || g_strcmp0(import, "end") == 0)
            return model;
    }
    /* Other sections may follow .bss, as one does in a static link with glibc 2.36. */
    const GArray *sections = model->binary->image->mapped;
    struct end_search search = {.model = model};
    for (unsigned i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        if (!(section->header.sh_flags & SHF_TLS))
            search.end = section->range.start + section->range.size;
    }
    if (!search.end)
        return NULL;
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(targets, search.end);
    references_find(relocations, targets, examine_use_of_end, &search);
    return search.found ? model : NULL;
}

/* What one instruction of a function is given, and the call before it, which may be an accessor. */
struct operand_search {
    uint64_t inside; /* an address within the instruction */
    struct effect found;
    struct effect previous_call;
};

static void find_effect(const struct effect *effect, void *context)
{
    struct operand_search *search = context;
    if (effect->site > search->inside || effect->site <= search->found.site)
        return;
    if (search->found.kind == EFFECT_CALL)
        search->previous_call = search->found;
    search->found = *effect;
}

/* Of struct mention. */
static void *list_operands(struct model *model, uint64_t inside)
{
    struct binary *binary = model->binary;
    struct operand_search search = {.inside = inside};
    flow_run(&binary->code, code_function_at(&binary->code, inside), NULL, find_effect, &search);
    const uint64_t addresses[] = {search.found.site == inside ? search.found.place.start : 0,
                                  flow_address(&binary->code, search.found.arguments[0]),
                                  flow_address(&binary->code, search.found.arguments[1])};
    GArray *mentions = g_array_new(false, false, sizeof(struct mention));
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        struct mention mention = {.address = addresses[i],
                                  .import = relocations_import(&binary->relocations, addresses[i])};
        if (mention.address)
            g_array_append_val(mentions, mention);
    }
    if (search.previous_call.callee) {
        struct mention call = {.address = search.previous_call.callee->address, .is_call = true};
        g_array_append_val(mentions, call);
    }
    return mentions;
}

/* An initializer names every variable that it constructs, so there it only counts what the current
 * instruction is given. */
static bool frame_names(struct search *search, const struct mapping *mapping, uint64_t address)
{
    struct model *model = mapping->model;
    uint64_t start = code_function_at(&model->binary->code, address).start;
    if (!start)
        return false;
    if (code_callee(&model->binary->code, start)->role == ROLE_INITIALIZER_PART ||
        model_routine_at(model, start))
        return any_names(search, mapping, model_fact_at(model, address, list_operands), 1);
    return function_names(search, mapping, address, 1);
}

bool access_is_sweep(struct scene *scene, const struct subject *subject,
                     const struct record *access)
{
    const struct mapping *mapping = scene_mapping_at(scene, access->b);
    if (access->detail & (ACCESS_WRITE | ACCESS_HEAP) || !subject->variable ||
        !mapping_binary(mapping) || !model_fact(mapping->model, find_use_of_end))
        return false;
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    struct search search = {subject, visited, MAX_MENTIONS};
    g_autoptr(GArray) addresses = stack_unwind(scene, snapshot_of(scene, access));
    for (unsigned i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        mapping = scene_mapping_at(scene, address);
        if (mapping_binary(mapping) && frame_names(&search, mapping, address - mapping->bias))
            return false;
    }
    return true;
}

bool access_is_incidental(struct scene *scene, const struct record *access)
{
    const struct mapping *mapping =
        access->detail & ACCESS_LOOSE ? scene_mapping_at(scene, access->b) : NULL;
    if (!mapping || !(mapping->flags & MODULE_STATIC))
        return mapping && mapping_is_system(mapping) && !strstr(mapping->model->path, "++");
    /* Linked in, the C library's string functions are known by their reserved names. */
    const struct binary *binary = mapping_binary(mapping);
    const struct symbol *function =
        binary ? symbol_at(binary->symbols.functions, access->b - mapping->bias) : NULL;
    return !function ||
           (g_str_has_prefix(function->name, "__") && code_role_of(function->name) == ROLE_UNKNOWN);
}
