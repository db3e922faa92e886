#include "binary/model/startup.h"

#include "binary/model/routines.h"
#include "binary/model/source.h"
#include "binary/model/variables.h"

#include <string.h>

struct review {
    struct binary *binary;
    struct routine *routine;
    struct activity activity;
    const struct touch *previous; /* of the unguarded variables so far, the last to be defined */
    GHashTable *claimed;          /* the variables that have more than a constant to show */
};

/* Whether debug information that lists any variable lists this one. */
static bool is_listed(const struct variable *variable)
{
    /* The object behind a structured binding, "[a, b]", may have no description. */
    return variable->scope == SCOPE_PROCESS && !g_str_has_suffix(variable->name, "]");
}

enum verdict startup_ask_debug_info(struct binary *binary, const struct touch *touch)
{
    if (!binary->debug || touch->site_count == 0 || variable_is_emulated(touch->variable))
        return VERDICT_SILENT;
    const struct variable *variable = touch->variable;
    enum verdict best = VERDICT_REFUTED;
    for (unsigned i = 0; i < touch->site_count; i++) {
        struct statement statement = statement_at(binary->debug, &binary->code, touch->sites[i]);
        enum verdict verdict =
            statement_judge(binary->debug, &statement, variable->range.start, is_listed(variable));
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
    if ((routine->symbol && g_str_has_suffix(routine->symbol, variable->symbol)) ||
        code_callee(&review->binary->code, routine->address)->subject == variable->range.start)
        return true;
    const struct extent *extent = binary_extent_at(review->binary, variable->range.start);
    const struct extent *all = (const struct extent *)review->binary->extents->data;
    return review->activity.calls->len == 0 ||
           (extent && extent > all && is_claimed_at(review, extent[-1].range.start)) ||
           (extent && extent + 1 < all + review->binary->extents->len &&
            is_claimed_at(review, extent[1].range.start));
}

/* A template is initialized where it is instantiated, and not where it is defined. */
static bool is_defined_before(const struct variable *variable, const struct definition *ours,
                              const struct definition *theirs)
{
    unsigned line = ours && theirs ? definition_line_beside(ours, theirs) : 0;
    return line > 0 && line < definition_line_beside(theirs, ours) && !strchr(variable->name, '<');
}

/* GCC describes none of the initializer that LTO has merged, which leaves the order of definitions:
 * once a later variable was begun and a call made, an earlier one is not being initialized. */
static bool is_behind(const struct review *review, const struct touch *touch)
{
    struct debug_info *debug = review->binary->debug;
    if (!debug || !review->previous || debug_info_unit_at(debug, touch->sites[0]))
        return false;
    const struct definition *ours = definitions_find(debug, touch->variable->range.start, 0, false);
    return is_defined_before(touch->variable, ours,
                             definitions_at(debug, review->previous->variable->range.start));
}

static bool is_in_later_definition(struct binary *binary, const struct variable *variable,
                                   const struct definition *own, uint64_t site)
{
    struct statement statement = statement_at(binary->debug, &binary->code, site);
    bool alone;
    return statement.unit && is_defined_before(variable, own,
                                               definitions_before(binary->debug, statement.unit,
                                                                  statement.location, &alone));
}

/* As `level` is in `int x = (level = f());`. A store's line is loose, but it crosses no call. */
static bool is_side_effect(struct binary *binary, const struct touch *touch)
{
    const struct variable *variable = touch->variable;
    struct unit *unit = binary->debug ? debug_info_unit_at(binary->debug, touch->sites[0]) : NULL;
    if (!unit || unit_is_merged(unit))
        return false;
    definitions_index(binary->debug, unit, DEPTH_NAMESPACES);
    const struct definition *own = definitions_at(binary->debug, variable->range.start);
    if (!own || own->entry.cu != unit->contents.cu)
        return is_listed(variable) && unit->definitions->len > 0;
    return touch->call_site && is_in_later_definition(binary, variable, own, touch->sites[0]) &&
           is_in_later_definition(binary, variable, own, touch->call_site);
}

/* Nothing but its initialization may store to a constant. */
static bool is_stored_constant(const struct binary *binary, const struct touch *touch)
{
    if (!binary->debug || !touch->stored)
        return false;
    uint64_t address = touch->variable->range.start;
    struct definition *own = debug_info_unit_at(binary->debug, touch->sites[0])
                                 ? definitions_at(binary->debug, address)
                                 : definitions_find(binary->debug, address, 0, false);
    return own && definition_is_const_scalar(own);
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
    enum verdict verdict = is_side_effect(review->binary, touch)
                               ? VERDICT_REFUTED
                               : startup_ask_debug_info(review->binary, touch);
    if (verdict != VERDICT_CONFIRMED && is_stored_constant(review->binary, touch))
        return VERDICT_CONFIRMED;
    if (verdict != VERDICT_SILENT)
        return verdict;
    /* Stores to a global do not move across calls, so these are inside the other's constructor. */
    bool enclosed = variable->scope == SCOPE_PROCESS && enclosing &&
                    enclosing->claim == CLAIM_PROVEN && enclosing->stored &&
                    !enclosing->loaded_at && enclosing->claimed_at < touch->last_call &&
                    !touch->registered_at;
    if (enclosed || (is_behind(review, touch) && review->previous->claimed_at <= touch->last_call))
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

static void review_touches(struct review *review)
{
    struct routine *routine = review->routine;
    struct touch **touches = (struct touch **)review->activity.touches->pdata;
    unsigned count = review->activity.touches->len, enclosing = 0;
    for (unsigned i = 0; i < count; i++)
        if (touches[i]->claim >= CLAIM_LIKELY)
            g_hash_table_add(review->claimed, touches[i]->variable);

    for (unsigned i = 0; i < count; i++) {
        const struct touch *touch = touches[i];
        struct variable *variable = touch->variable;
        while (enclosing < count && (enclosing <= i || !touches[enclosing]->registered_at))
            enclosing++;
        if (!variable_may_start_up(variable))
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
            routine_claim(routine, variable, touch->claim, touch->sites[0]);
            if (!variable->guard && !is_behind(review, touch))
                review->previous = touch;
        } else if (touch->stored || verdict == VERDICT_SILENT) {
            variable->uncertain |= verdict == VERDICT_SILENT && !variable->initializer;
            g_ptr_array_add(routine->assigns, variable);
        }
    }
}

void startup_review(struct binary *binary, struct routine *routine)
{
    if (routine->reviewed || routine->toolchain || routine->constructs->len > 0)
        return;
    routine->reviewed = true;
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    struct review review = {binary, routine, .claimed = claimed};
    activity_collect(&review.activity, binary, routine->address);
    routine->size = 0;
    for (unsigned i = 0; i < review.activity.functions->len; i++)
        routine->size += g_array_index(review.activity.functions, struct range, i).size;
    routine->unnamed_destructors = review.activity.unnamed_destructors;
    g_ptr_array_extend(routine->handlers, review.activity.handlers, NULL, NULL);
    review_touches(&review);
    if (binary->debug && routine->generated)
        source_refine(binary, routine, &review.activity);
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
        if (!variable_may_start_up(variable) || variable->read_only)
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
    for (unsigned i = 0; i < binary->initializers->len; i++)
        startup_review(binary, binary->initializers->pdata[i]);
    for (unsigned i = 0; i < binary->initializers->len; i++)
        settle(binary->initializers->pdata[i]);
    for (unsigned i = 0; i < binary->finalizers->len; i++) {
        const struct routine *routine = binary->finalizers->pdata[i];
        if (routine->generated && routine->symbol)
            review_finalizer(binary, routine);
    }
}
