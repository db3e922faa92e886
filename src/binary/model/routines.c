#include "binary/model/routines.h"

#include "binary/code/x86.h"
#include "binary/error.h"
#include "binary/model/pe_routines.h"
#include "binary/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PRIORITY = 65535, CRT_CODE_SIZE = 256 };

/* One kind of table. A loader finds it by its tags, and a static program by its sections. */
struct table {
    const char *name;
    int64_t address_tag, size_tag;
    bool legacy; /* ends are marked, and both order and priorities are the other way round */
};

static const struct table preinit_array = {".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ,
                                           false};
static const struct table init_array = {".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ, false};
static const struct table fini_array = {".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ, false};
static const struct table ctors = {".ctors", DT_NULL, DT_NULL, true};
static const struct table dtors = {".dtors", DT_NULL, DT_NULL, true};

void routine_free(void *pointer)
{
    struct routine *routine = pointer;
    g_ptr_array_unref(routine->constructs);
    g_ptr_array_unref(routine->registers);
    g_ptr_array_unref(routine->assigns);
    g_ptr_array_unref(routine->handlers);
    g_clear_pointer(&routine->side_effects, g_array_unref);
    g_free(routine);
}

bool routine_is_named_after(struct binary *binary, const struct routine *routine,
                            const struct variable *variable)
{
    return (routine->symbol && g_str_has_suffix(routine->symbol, variable->symbol)) ||
           code_callee(&binary->code, routine->address)->subject == variable->range.start;
}

void routine_claim(struct routine *routine, struct variable *variable, enum claim claim,
                   bool certain, uint64_t site)
{
    g_ptr_array_add(routine->constructs, variable);
    bool better = certain == variable->uncertain ? certain : claim > variable->claim;
    if (variable->initializer && (!better || variable->guard))
        return;
    variable->initializer = routine;
    variable->init = INIT_STARTUP;
    variable->uncertain = !certain;
    variable->claim = claim;
    variable->site = site;
}

static int parse_priority(const char *digits)
{
    char *end;
    unsigned long priority = strtoul(digits, &end, 10);
    return end > digits && priority < DEFAULT_PRIORITY ? (int)priority : NO_PRIORITY;
}

/* Linking forgets priorities, except where the compiler has put them into a name. */
static int priority_in_name(const char *symbol)
{
    static const char *const prefixes[] = {"_GLOBAL__sub_I.", "_GLOBAL__sub_D.", "_GLOBAL__I.",
                                           "_GLOBAL__I_",     "_sub_I_",         "_sub_D_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(symbol, prefixes[i]))
            return parse_priority(symbol + strlen(prefixes[i]));
    return NO_PRIORITY;
}

/* Clang names an initializer after its file, which survives LTO. */
static const char *file_in_name(struct binary *binary, const char *symbol)
{
    static const char prefix[] = "_GLOBAL__sub_I_";
    const char *file = g_str_has_prefix(symbol, prefix) ? symbol + strlen(prefix) : "";
    const char *dot = strchr(file, '.');
    if (!dot || !g_ascii_isalpha(dot[1]) || strstr(dot, ".lto_priv"))
        return NULL;
    size_t length = strlen(file);
    while (length > 0 && strchr("0123456789.", file[length - 1]))
        length--;
    return binary_keep(binary, g_strndup(file, length));
}

static bool is_toolchain_name(const char *symbol)
{
    static const char *const names[] = {"frame_dummy",         "__do_global_dtors_aux",
                                        "__do_init",           "__do_fini",
                                        "register_frame_ctor", "pre_c_init",
                                        "pre_cpp_init",        "__dyn_tls_init",
                                        "__dyn_tls_dtor",      NULL};
    /* Onset's own TLS callbacks are no more the user's than the C runtime's are. */
    return g_strv_contains(names, symbol) || g_str_has_prefix(symbol, "onset_tls_");
}

static void describe(struct binary *binary, struct routine *routine, const struct callee *callee)
{
    const struct section *section = image_section_at(binary->image, routine->address);
    const struct symbol *symbol = symbol_at(binary->symbols.functions, routine->address);
    routine->symbol = callee->name;
    routine->toolchain =
        section && (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0);
    if (!callee->name) {
        routine->name = binary_keep(binary, g_strdup_printf("0x%" PRIx64, routine->address));
        routine->generated = binary->symbols.has_cxx;
        if (!routine->toolchain)
            binary->gaps |= section ? GAP_STRIPPED : GAP_UNRESOLVED;
        return;
    }
    routine->generated = callee->role == ROLE_INITIALIZER_PART;
    routine->toolchain |= is_toolchain_name(callee->name);
    routine->name = routine->generated && *callee->name != '?'
                        ? callee->name
                        : binary_keep(binary, name_demangle(callee->name));
    routine->file = symbol ? name_of_source(symbol->file) : NULL;
    if (!routine->file)
        routine->file = file_in_name(binary, callee->name);
    if (!routine->file && image_is_object(binary->image))
        routine->file = name_of_source(binary->symbols.only_file);
    if (routine->priority == NO_PRIORITY)
        routine->priority = priority_in_name(callee->name);
}

struct routine *routine_new(struct binary *binary, uint64_t pointer, const char *table,
                            int priority)
{
    if (binary->image->header.e_machine == EM_ARM && pointer < binary->image->imports)
        pointer &= ~UINT64_C(1); /* the bit that selects Thumb */
    const struct callee *callee = code_callee(&binary->code, pointer);
    struct routine *routine = g_new(struct routine, 1);
    *routine = (struct routine){
        .address = callee->address,
        .size = code_function_from(&binary->code, callee->address).size,
        .table = table,
        .priority = priority,
        .constructs = g_ptr_array_new(),
        .registers = g_ptr_array_new(),
        .assigns = g_ptr_array_new(),
        .handlers = g_ptr_array_new(),
    };
    describe(binary, routine, callee);
    return routine;
}

static void reverse_from(GPtrArray *list, unsigned first)
{
    for (unsigned end = list->len; first + 1 < end; first++, end--) {
        void *swapped = list->pdata[first];
        list->pdata[first] = list->pdata[end - 1];
        list->pdata[end - 1] = swapped;
    }
}

static bool read_range(struct binary *binary, const struct table *table, struct range range,
                       int priority, GPtrArray *list, GError **error)
{
    unsigned word = binary->image->word_size, first = list->len;
    if (range.size > 0 && !image_bytes(binary->image, range.start, range.size))
        return fail(error, "corrupt: %s lies outside the file", table->name);
    if (list->len + range.size / word > g_bytes_get_size(binary->image->contents) / word)
        return fail(error, "corrupt: the sections of %s overlap", table->name);
    for (uint64_t offset = 0; offset + word <= range.size; offset += word) {
        uint64_t pointer = relocations_pointer(&binary->relocations, range.start + offset);
        bool marks_end = pointer == 0 || pointer == UINT64_MAX >> (64 - 8 * word);
        if (!marks_end)
            g_ptr_array_add(list, routine_new(binary, pointer, table->name, priority));
        else if (!table->legacy && pointer == 0)
            binary->gaps |= GAP_UNRESOLVED;
    }
    if (table->legacy)
        reverse_from(list, first);
    return true;
}

/* Appends a table in the order of construction. */
static bool read_table(struct binary *binary, const struct table *table, GPtrArray *list,
                       GError **error)
{
    const struct image *image = binary->image;
    struct range tagged = {image_dynamic(image, table->address_tag),
                           image_dynamic(image, table->size_tag)};
    if (tagged.size > 0)
        return read_range(binary, table, tagged, NO_PRIORITY, list, error);
    for (size_t i = 1; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        if (!g_str_has_prefix(section->name, table->name))
            continue;
        const char *suffix = section->name + strlen(table->name);
        int priority = *suffix == '.' ? parse_priority(suffix + 1) : NO_PRIORITY;
        if (table->legacy && priority != NO_PRIORITY)
            priority = DEFAULT_PRIORITY - priority;
        if ((*suffix == '.' || !*suffix) && section->header.sh_flags & SHF_ALLOC &&
            !read_range(binary, table, section->range, priority, list, error))
            return false;
    }
    return true;
}

static int compare_priorities(const void *left, const void *right)
{
    unsigned a = (unsigned)(*(struct routine *const *)left)->priority;
    unsigned b = (unsigned)(*(struct routine *const *)right)->priority;
    return (a > b) - (a < b);
}

/* Only start-up files that mark the beginning of a legacy table also walk it, from DT_INIT. */
static bool is_walked(const struct image *image, const struct table *legacy)
{
    const struct section *section = image_section_named(image, legacy->name);
    return section && image_integer(image, section->range.start, 4) == UINT32_MAX;
}

/* A static program has no tags, and its C library calls the two sections itself. */
static uint64_t single_routine(const struct image *image, int64_t tag)
{
    if (!image_is_x86_64(image) || image_is_object(image) || image_dynamic(image, DT_STRTAB))
        return image_dynamic(image, tag);
    const struct section *section = image_section_named(image, tag == DT_INIT ? ".init" : ".fini");
    return section ? section->range.start : 0;
}

/* Appends DT_INIT and the two tables, or their counterparts, in the order of construction. */
static bool read_phase(struct binary *binary, int64_t tag, const struct table *array,
                       const struct table *legacy, GPtrArray *list, GError **error)
{
    const struct image *image = binary->image;
    uint64_t single = single_routine(image, tag);
    if (single)
        g_ptr_array_add(
            list, routine_new(binary, single, tag == DT_INIT ? "DT_INIT" : "DT_FINI", NO_PRIORITY));
    bool walked = !image_is_object(image) && is_walked(image, legacy);
    if (!read_table(binary, walked ? legacy : array, list, error))
        return false;
    unsigned second = list->len;
    if (!read_table(binary, walked ? array : legacy, list, error))
        return false;
    if (image_is_object(image))
        g_ptr_array_sort(list, compare_priorities);
    else if (!walked)
        for (unsigned i = second; i < list->len; i++)
            ((struct routine *)list->pdata[i])->never_runs = true;
    return true;
}

/* GCC's frame_dummy is a short jump back, to register_tm_clones, and has no unwind information. */
static bool looks_like_frame_dummy(struct binary *binary, const struct routine *routine)
{
    if (routine->symbol || code_function_at(&binary->code, routine->address).size > 0 ||
        !image_is_x86_64(binary->image))
        return false;
    struct instruction step;
    for (uint64_t at = routine->address; x86_decode(binary->image, at, &step); at += step.length) {
        if (step.operation >= OP_CALL || at - routine->address > sizeof(uint64_t))
            return step.operation == OP_JUMP && is_direct(&step) &&
                   routine->address - step.target.value < CRT_CODE_SIZE;
    }
    return false;
}

/* In a stripped file, __do_global_dtors_aux is known by lying just before frame_dummy. */
static void recognize_stripped_toolchain(struct binary *binary)
{
    struct routine *dummy = NULL;
    for (unsigned i = 0; !dummy && i < binary->initializers->len; i++)
        if (looks_like_frame_dummy(binary, binary->initializers->pdata[i]))
            dummy = binary->initializers->pdata[i];
    if (!dummy)
        return;
    dummy->toolchain = true;
    for (unsigned i = 0; i < binary->finalizers->len; i++) {
        struct routine *routine = binary->finalizers->pdata[i];
        routine->toolchain |= !routine->symbol &&
                              dummy->address - routine->address < CRT_CODE_SIZE / 2 &&
                              code_function_at(&binary->code, routine->address).size == 0;
    }
}

bool routines_read(struct binary *binary, GError **error)
{
    if (binary->image->pe) {
        pe_routines_read(binary);
        return true;
    }
    g_autoptr(GPtrArray) ordinary = g_ptr_array_new_with_free_func(routine_free);
    if (!read_table(binary, &preinit_array, binary->initializers, error) ||
        !read_phase(binary, DT_INIT, &init_array, &ctors, ordinary, error) ||
        !read_phase(binary, DT_FINI, &fini_array, &dtors, binary->finalizers, error))
        return false;
    g_ptr_array_extend_and_steal(binary->initializers, g_steal_pointer(&ordinary));
    reverse_from(binary->finalizers, 0);
    recognize_stripped_toolchain(binary);
    return true;
}
