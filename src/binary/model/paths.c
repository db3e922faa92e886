#include "binary/model/paths.h"

#include "binary/code/flow.h"
#include "binary/code/x86.h"

struct walk {
    struct binary *binary;
    const struct variable *variable;
    bool start_only;
    bool begun, used, avoided;
};

static bool is_in_variable(const struct walk *walk, uint64_t address)
{
    const struct extent *extent = address ? binary_extent_at(walk->binary, address) : NULL;
    return extent && extent->variable == walk->variable;
}

static void observe(const struct effect *effect, void *context)
{
    struct walk *walk = context;
    bool is_call = effect->kind == EFFECT_CALL;
    bool is_passed =
        is_call && is_in_variable(walk, flow_address(&walk->binary->code, effect->arguments[0]));
    bool is_accessed = !is_call && is_in_variable(walk, effect->place.start);
    /* Both arms of a conditional come before its first use, after which a store is an update. */
    walk->begun |= effect->site == walk->variable->site;
    walk->used |= walk->begun && is_accessed && effect->kind == EFFECT_LOAD && !*effect->mark;
    bool is_stored = is_accessed && effect->kind == EFFECT_STORE &&
                     (!walk->start_only || effect->place.start == walk->variable->range.start);
    if (!walk->used && (is_passed || is_stored))
        *effect->mark = 1;
    /* A jump to a part that the compiler split off may well come back. */
    bool is_part = is_call && effect->callee && effect->callee->name &&
                   g_strrstr(effect->callee->name, ".cold");
    if (effect->kind == EFFECT_RETURN || (is_call && effect->tail && !is_part))
        walk->avoided |= !*effect->mark;
}

bool paths_can_avoid(struct binary *binary, const struct variable *variable, bool start_only)
{
    /* Nothing is inlined into the parts that an unoptimized initializer calls. */
    struct range function = code_function_at(&binary->code, variable->site);
    if (function.start != variable->initializer->address)
        return false;
    struct walk walk = {.binary = binary, .variable = variable, .start_only = start_only};
    flow_run(&binary->code, function, NULL, observe, &walk);
    return walk.avoided;
}

static bool is_off_the_stack(const struct operand *operand)
{
    return operand->kind == OPERAND_MEMORY && operand->written && operand->base != RSP &&
           operand->base != RBP;
}

bool paths_do_nothing(const struct binary *binary, uint64_t entry)
{
    enum { LONGEST = 64 };
    struct instruction instruction;
    for (uint64_t at = entry; at < entry + LONGEST && x86_decode(binary->image, at, &instruction);
         at += instruction.length) {
        if (instruction.operation >= OP_CALL || is_off_the_stack(&instruction.target))
            return instruction.operation == OP_RETURN;
    }
    return false;
}
