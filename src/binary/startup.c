#include "binary/startup.h"

#include "binary/activity.h"
#include "binary/statements.h"
#include "binary/variables.h"

#include <string.h>

struct review {
    struct binary *binary;
    struct routine *routine;
    struct activity activity;
    const struct touch *previous; /* the last unguarded variable that it constructs */
    GHashTable *touched_names;
    GHashTable *claimed; /* the variables that have more than a constant to show */
};

static bool is_startup_candidate(const struct variable *variable)
{
    return variable->scope != SCOPE_FUNCTION && !variable->thread_local && !variable->macro;
}

static enum verdict ask_debug_info(struct binary *binary, const struct touch *touch)
{
    if (!binary->debug || touch->site_count == 0)
        return VERDICT_SILENT;
    const struct variable *variable = touch->variable;
    /* The object behind a structured binding, "[a, b]", may have no description. */
    bool listed = variable->scope == SCOPE_PROCESS && !g_str_has_suffix(variable->name, "]");
    enum verdict best = VERDICT_REFUTED;
    for (unsigned i = 0; i < touch->site_count; i++) {
        struct statement statement = statement_at(binary->debug, &binary->code, touch->sites[i]);
        enum verdict verdict =
            statement_judge(binary->debug, &statement, variable->range.start, listed);
        /* The initializer's own code, not an inlined setter, stores this constant. */
        if (verdict == VERDICT_SILENT && touch->claim == CLAIM_CONSTANT && statement.unit &&
            !statement.inlined)
            verdict = VERDICT_CONFIRMED;
        best = MAX(best, verdict);
    }
    return best;
}

static bool is_claimed_at(const struct review *review, uint64_t address)
{
    const struct extent *extent = binary_extent_at(review->binary, address);
    return extent && extent->variable &&
           (extent->variable->initializer == review->routine ||
            g_hash_table_contains(review->claimed, extent->variable));
}

/* A file's variables lie together, so a neighbour that the routine constructs speaks for one. */
static bool is_surely_its_own(const struct review *review, const struct variable *variable)
{
    const struct routine *routine = review->routine;
    if (variable->file && routine->file)
        return strcmp(variable->file, routine->file) == 0;
    if (routine->symbol && g_str_has_suffix(routine->symbol, variable->symbol))
        return true;
    const struct extent *extent = binary_extent_at(review->binary, variable->range.start);
    const struct extent *all = (const struct extent *)review->binary->extents->data;
    return review->activity.calls->len == 0 ||
           (extent && extent > all && is_claimed_at(review, extent[-1].range.start)) ||
           (extent && extent + 1 < all + review->binary->extents->len &&
            is_claimed_at(review, extent[1].range.start));
}

/* GCC describes none of the initializer that LTO has merged, which leaves the order of definitions:
 * a call that is made once a later variable was begun does not initialize an earlier one. */
static bool is_out_of_turn(const struct review *review, const struct touch *touch)
{
    struct debug_info *debug = review->binary->debug;
    const struct touch *previous = review->previous;
    if (!debug || !previous || !touch->given_result || previous->claimed_at > touch->last_call ||
        debug_info_unit_at(debug, touch->sites[0]))
        return false;
    const struct definition *ours = definitions_find(debug, touch->variable->range.start, 0, false);
    const struct definition *theirs = definitions_at(debug, previous->variable->range.start);
    unsigned line = ours && theirs ? definition_line_beside(ours, theirs) : 0;
    return line > 0 && line < definition_line_beside(theirs, ours);
}

/* `enclosing` is the next variable to have its destructor registered, or NULL. */
static enum verdict judge(const struct review *review, const struct touch *touch,
                          const struct touch *enclosing)
{
    const struct variable *variable = touch->variable;
    if (variable->guard) { /* one that only protects a registration initializes nothing */
        bool guarded = touch->guard_called || touch->guard_stored;
        return guarded && (touch->claim || !touch->registered_at) ? VERDICT_CONFIRMED
                                                                  : VERDICT_REFUTED;
    }
    if (touch->claim == CLAIM_NONE || touch->claim == CLAIM_PROVEN)
        return touch->claim == CLAIM_PROVEN ? VERDICT_CONFIRMED : VERDICT_REFUTED;
    enum verdict verdict = ask_debug_info(review->binary, touch);
    if (verdict != VERDICT_SILENT)
        return verdict;
    /* Stores to a global do not move across calls, so these are inside the other's constructor. */
    bool enclosed = variable->scope == SCOPE_PROCESS && enclosing &&
                    enclosing->claim == CLAIM_PROVEN && enclosing->stored &&
                    !enclosing->loaded_at && enclosing->claimed_at < touch->last_call &&
                    !touch->registered_at;
    if (enclosed || is_out_of_turn(review, touch))
        return VERDICT_REFUTED;
    if (touch->claim == CLAIM_LIKELY ||
        (touch->claim == CLAIM_CONSTANT && is_surely_its_own(review, variable)))
        return VERDICT_CONFIRMED;
    /* What is left was passed to a function or given a constant, unless it was plainly updated. */
    bool described =
        review->binary->debug && debug_info_unit_at(review->binary->debug, touch->sites[0]);
    bool updated = touch->loaded_at && !touch->passed_first;
    return described || updated || variable->init != INIT_ZERO ? VERDICT_REFUTED : VERDICT_SILENT;
}

/* A variable has one initializer: the one with the best evidence, or else the first. */
static void award(struct routine *routine, struct variable *variable, enum claim claim,
                  uint64_t site)
{
    g_ptr_array_add(routine->constructs, variable);
    if (variable->initializer && (variable->claim >= claim || variable->guard))
        return;
    variable->initializer = routine;
    variable->init = INIT_STARTUP;
    variable->uncertain = false;
    variable->claim = claim;
    variable->site = site;
}

static void review_touches(struct review *review)
{
    struct routine *routine = review->routine;
    struct touch **touches = (struct touch **)review->activity.touches->pdata;
    unsigned count = review->activity.touches->len, enclosing = 0;
    for (unsigned i = 0; i < count; i++) {
        g_hash_table_add(review->touched_names, (char *)touches[i]->variable->name);
        if (touches[i]->claim >= CLAIM_LIKELY)
            g_hash_table_add(review->claimed, touches[i]->variable);
    }

    for (unsigned i = 0; i < count; i++) {
        const struct touch *touch = touches[i];
        struct variable *variable = touch->variable;
        while (enclosing < count && (enclosing <= i || !touches[enclosing]->registered_at))
            enclosing++;
        if (!is_startup_candidate(variable))
            continue;
        if (touch->registered_at && !variable->destructor) {
            variable->destructor = true;
            variable->site = variable->site ? variable->site : touch->sites[0];
            g_ptr_array_add(routine->registers, variable);
        }
        enum verdict verdict =
            routine->generated ? judge(review, touch, enclosing < count ? touches[enclosing] : NULL)
                               : VERDICT_REFUTED;
        if (verdict == VERDICT_CONFIRMED) {
            award(routine, variable, touch->claim, touch->sites[0]);
            review->previous = variable->guard ? review->previous : touch;
        } else if (touch->stored || verdict == VERDICT_SILENT) {
            variable->uncertain |= verdict == VERDICT_SILENT && !variable->initializer;
            g_ptr_array_add(routine->assigns, variable);
        }
    }
}

/* Whether the definition might be dynamic without the code showing it. */
static bool may_be_unwritten(const struct binary *binary, struct definition *definition)
{
    if (!definition->address)
        return !definition->adopted && definition_may_be_removed(definition);
    const struct extent *extent = binary_extent_at(binary, definition->address);
    const struct variable *variable = extent ? extent->variable : NULL;
    return variable && !variable->initializer && !variable->guard && !variable->read_only &&
           is_startup_candidate(variable) && definition_class(definition);
}

static struct variable *adopt_removed(const struct review *review, struct definition *definition)
{
    struct binary *binary = review->binary;
    const char *name = binary_keep(binary, definition_name(definition));
    definition->adopted = true;
    /* A guard or a temporary may already stand for it. */
    if (g_hash_table_contains(review->touched_names, name))
        return NULL;
    struct variable *variable = variables_add_removed(
        binary, name, definition_is_external(definition) ? SCOPE_PROCESS : SCOPE_FILE);
    variable->definition = definition;
    variable->location = definition->location;
    variable->located = true;
    variable->file = review->routine->file;
    return variable;
}

/* An object that only registers itself is never written, and if static it is removed altogether.
 * The code that remains on the line of its definition still shows it. */
static void adopt_owner(struct review *review, struct statement statement, uint64_t site)
{
    struct binary *binary = review->binary;
    struct definition *definition = statement_owner(binary->debug, &statement);
    if (!definition || !may_be_unwritten(binary, definition))
        return;
    /* Where there is storage to write, nothing less than its constructor's code will do. */
    const struct extent *extent = binary_extent_at(binary, definition->address);
    if (extent && extent->range.size > 1 && !statement_constructs(&statement, definition))
        return;
    struct variable *variable = extent ? extent->variable : adopt_removed(review, definition);
    if (variable)
        award(review->routine, variable, CLAIM_PROVEN, site);
}

/* Most units have nothing to adopt, and then their line tables stay unread. */
static bool has_unwritten(struct binary *binary, struct unit *unit)
{
    definitions_index(binary->debug, unit, DEPTH_NAMESPACES);
    for (; unit->settled < unit->definitions->len; unit->settled++)
        if (may_be_unwritten(binary, unit->definitions->pdata[unit->settled]))
            return true;
    return unit_is_merged(unit);
}

static void adopt_unwritten(struct review *review)
{
    struct binary *binary = review->binary;
    for (unsigned i = 0; i < review->activity.calls->len; i++) {
        uint64_t site = g_array_index(review->activity.calls, uint64_t, i);
        adopt_owner(review, statement_at(binary->debug, &binary->code, site), site);
    }
    for (unsigned i = 0; i < review->activity.functions->len; i++) {
        uint64_t entry = g_array_index(review->activity.functions, struct range, i).start;
        const GArray *inlined = statements_inlined(binary->debug, entry);
        for (unsigned j = 0; j < inlined->len; j++) {
            struct statement statement = g_array_index(inlined, struct statement, j);
            adopt_owner(review, statement, statement.range.start);
        }
    }
}

struct ranked {
    uint64_t line; /* first, for compare_addresses */
    struct variable *variable;
};

/* A file's variables are initialized in the order of their lines, however the stores between two
 * calls were scheduled. One from another file, or a guarded one, stays behind the one before it. */
static void order_by_line(struct binary *binary, struct routine *routine)
{
    GPtrArray *list = routine->constructs;
    g_autoptr(GArray) ranking = g_array_sized_new(false, false, sizeof(struct ranked), list->len);
    const struct definition *last = NULL;
    for (unsigned i = 0; i < list->len; i++) {
        struct variable *variable = list->pdata[i];
        if (!variable->definition && !variable->guard)
            variable->definition = definitions_at(binary->debug, variable->range.start);
        /* Adopted variables are at the end of the list, wherever they come from. */
        if (variable->definition && !variable->definition->declared_in_class &&
            (!last || variable->range.size > 1))
            last = variable->definition;
    }
    struct ranked ranked = {0};
    for (unsigned i = 0; last && i < list->len; i++) {
        ranked.variable = list->pdata[i];
        unsigned line = ranked.variable->definition
                            ? definition_line_beside(ranked.variable->definition, last)
                            : 0;
        ranked.line = line ? line : ranked.line;
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, compare_addresses);
    for (unsigned i = 0; i < ranking->len; i++)
        list->pdata[i] = g_array_index(ranking, struct ranked, i).variable;
}

static void review_routine(struct binary *binary, struct routine *routine)
{
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    struct review review = {binary, routine, .touched_names = names, .claimed = claimed};
    activity_collect(&review.activity, binary, routine->address);
    routine->size = 0;
    for (unsigned i = 0; i < review.activity.functions->len; i++)
        routine->size += g_array_index(review.activity.functions, struct range, i).size;
    routine->unnamed_destructors = review.activity.unnamed_destructors;
    g_ptr_array_extend(routine->handlers, review.activity.handlers, NULL, NULL);
    review_touches(&review);
    if (binary->debug && routine->generated) {
        struct unit *unit = debug_info_unit_at(binary->debug, routine->address);
        if (unit && has_unwritten(binary, unit))
            adopt_unwritten(&review);
        if (unit && !unit_is_merged(unit))
            order_by_line(binary, routine);
    }
    activity_clear(&review.activity);
}

/* With -fno-use-cxa-atexit, GCC destroys a file's variables in a finalizer, and registers none. */
static void review_finalizer(struct binary *binary, const struct routine *routine)
{
    struct activity activity;
    activity_collect(&activity, binary, routine->address);
    for (unsigned i = 0; i < activity.touches->len; i++) {
        const struct touch *touch = activity.touches->pdata[i];
        bool passed = touch->claim && !touch->stored;
        if (passed || (touch->variable->init == INIT_STARTUP && touch->loaded_at))
            touch->variable->destructor = true;
    }
    activity_clear(&activity);
}

/* Leaves each routine the variables that it won. */
static void settle(struct routine *routine)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < routine->constructs->len; i++) {
        struct variable *variable = routine->constructs->pdata[i];
        if (variable->initializer == routine)
            routine->constructs->pdata[kept++] = variable;
        else if (!variable->guard)
            g_ptr_array_add(routine->assigns, variable);
    }
    g_ptr_array_set_size(routine->constructs, (int)kept);
}

/* Without disassembly, only a guard shows initialization, and only its absence rules it out. */
static void judge_by_symbols(struct binary *binary)
{
    bool any_generated = false;
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < binary->initializers->len; i++) {
        const struct routine *routine = binary->initializers->pdata[i];
        any_generated |= routine->generated;
        if (routine->generated && routine->file)
            g_hash_table_add(files, (char *)routine->file);
    }
    for (unsigned i = 0; i < binary->variables->len; i++) {
        struct variable *variable = binary->variables->pdata[i];
        if (!is_startup_candidate(variable) || variable->read_only)
            continue;
        if (variable->guard)
            variable->init = INIT_STARTUP;
        variable->uncertain =
            variable->file ? g_hash_table_contains(files, variable->file) : any_generated;
    }
}

void startup_find(struct binary *binary)
{
    if (!image_is_x86_64(binary->image)) {
        judge_by_symbols(binary);
        return;
    }
    for (unsigned i = 0; i < binary->initializers->len; i++) {
        struct routine *routine = binary->initializers->pdata[i];
        if (!routine->toolchain && routine->constructs->len == 0)
            review_routine(binary, routine);
    }
    for (unsigned i = 0; i < binary->initializers->len; i++)
        settle(binary->initializers->pdata[i]);
    for (unsigned i = 0; i < binary->finalizers->len; i++) {
        const struct routine *routine = binary->finalizers->pdata[i];
        if (routine->generated && routine->symbol)
            review_finalizer(binary, routine);
    }
}
