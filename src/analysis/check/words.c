#include "analysis/check/words.h"

#include "analysis/check/modules.h"
#include "analysis/check/rules.h"
#include "analysis/check/stacks.h"
#include "binary/code/x86.h"
#include "binary/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *subject_name(struct scene *scene, const struct subject *subject)
{
    const char *place = subject->label ? strstr(subject->label, " (") : NULL;
    if (subject->label)
        return place ? TEXT(scene, "%.*s", (int)(place - subject->label), subject->label)
                     : subject->label;
    if (subject->variable && subject->mapping) {
        binary_locate(subject->mapping->model->binary, subject->variable);
        return subject->variable->name;
    }
    if (subject->mapping)
        return TEXT(scene, "%s+0x%" PRIx64, base_name(subject->mapping->model->path),
                    subject->range.start - subject->mapping->bias);
    return "a variable outside any module";
}

/* A label is "name (file:line)". */
static struct location definition_of(struct scene *scene, const struct subject *subject)
{
    const char *file = subject->label ? strstr(subject->label, " (") : NULL;
    const char *line = file ? strrchr(file, ':') : NULL;
    if (line)
        return (struct location){TEXT(scene, "%.*s", (int)(line - file - 2), file + 2),
                                 (unsigned)strtoul(line + 1, NULL, 10)};
    return subject->variable && subject->mapping
               ? binary_variable_location(subject->mapping->model->binary, subject->variable)
               : NOWHERE;
}

struct finding *finding_new(struct scene *scene, enum finding_kind kind,
                            const struct subject *subject, const char *summary)
{
    struct findings *findings = scene->checker->findings;
    const char *name = subject_name(scene, subject);
    const char *module = subject->mapping ? subject->mapping->model->path : scene_program(scene);
    struct location definition = definition_of(scene, subject);
    /* One source file may be built into many of the programs that a test runner starts. */
    const char *origin = definition.line ? definition.file : module;
    if (!findings_is_new(findings, "finding %d %s %s %s", kind, name, origin,
                         definition.file ? definition.file : ""))
        return NULL;
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){
        .kind = kind,
        .variable = name,
        .module = module,
        .definition = definition,
        .summary = TEXT(scene, "`%s` %s", name, summary),
        .notes = g_array_new(false, false, sizeof(struct note)),
        .command = TEXT(scene, "%s", scene->process->command),
        .pid = scene->process->pid,
    };
    g_ptr_array_add(findings->list, finding);
    return finding;
}

struct subject span_subject(struct scene *scene, const struct span *span)
{
    struct subject subject = subject_at(scene, span->address, scene_place(scene, span->begin));
    subject.label = span->label;
    return subject;
}

struct span *span_initializer(struct span *span)
{
    while (span && span->kind != SPAN_INITIALIZER)
        span = span->outer;
    return span;
}

struct mapping *span_mapping(const struct scene *scene, const struct span *span)
{
    return process_mapping_at(span->process, span->address, scene_place(scene, span->begin));
}

struct routine *span_routine(const struct scene *scene, const struct span *span)
{
    const struct mapping *mapping = span_mapping(scene, span);
    const struct binary *binary = mapping_binary(mapping);
    if (!binary)
        return NULL;
    struct module_facts *facts = module_facts(scene->checker, mapping->model);
    if (!facts->initializers) {
        facts->initializers = g_hash_table_new(NULL, NULL);
        for (unsigned i = 0; i < binary->initializers->len; i++) {
            struct routine *routine = binary->initializers->pdata[i];
            g_hash_table_insert(facts->initializers, GSIZE_TO_POINTER(routine->address), routine);
        }
    }
    return g_hash_table_lookup(facts->initializers,
                               GSIZE_TO_POINTER(span->address - mapping->bias));
}

const char *routine_source(struct mapping *mapping, const struct routine *routine)
{
    const char *file =
        routine ? binary_routine_location(mapping->model->binary, routine).file : NULL;
    return base_name(file && !strstr(file, "<artificial>") ? file : mapping->model->path);
}

/* A return address less one is inside the call, and the model knows instructions by their start. */
static uint64_t start_of_call(const struct binary *binary, uint64_t inside)
{
    static const uint8_t usual_lengths[] = {5, 6, 2, 3, 7};
    struct instruction call;
    for (size_t i = 0; i < G_N_ELEMENTS(usual_lengths); i++)
        if (x86_decode(binary->image, inside + 1 - usual_lengths[i], &call) &&
            call.operation == OP_CALL && call.length == usual_lengths[i])
            return call.address;
    return inside;
}

struct body_frame body_frame_of(struct scene *scene, const struct span *initializer,
                                const GArray *addresses)
{
    const struct mapping *mapping = span_mapping(scene, initializer);
    const struct binary *binary = mapping_binary(mapping);
    for (unsigned i = 0; binary && i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i) - mapping->bias;
        const struct symbol *function = symbol_at(binary->symbols.functions, address);
        if (function && (function->range.start == initializer->address - mapping->bias ||
                         code_role_of(function->name) == ROLE_INITIALIZER_PART))
            return (struct body_frame){i == 0 ? address : start_of_call(binary, address), i == 0};
    }
    return (struct body_frame){0};
}

struct body_frame body_frame_at(struct scene *scene, const struct span *initializer,
                                const struct record *access)
{
    struct snapshot snapshot = snapshot_of(scene, access);
    g_autoptr(GArray) innermost = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(innermost, snapshot.registers[SNAPSHOT_PC]);
    struct body_frame frame = body_frame_of(scene, initializer, innermost);
    g_autoptr(GArray) addresses = frame.address ? NULL : stack_unwind(scene, snapshot);
    return addresses ? body_frame_of(scene, initializer, addresses) : frame;
}

bool calls_between(const struct binary *binary, uint64_t from, uint64_t to)
{
    enum { FAR = 256 };
    struct instruction instruction;
    for (uint64_t at = from; at < to; at += instruction.length)
        if (at - from > FAR || !x86_decode(binary->image, at, &instruction) ||
            instruction.operation == OP_CALL)
            return true;
    return false;
}

/* Without debug information, only code that leads straight to the variable's site is surely its. */
static bool leads_to(const struct binary *binary, uint64_t address, const struct variable *variable)
{
    struct instruction here;
    if (!x86_decode(binary->image, address ? address : variable->site, &here))
        return false;
    /* With no frame left, the initializer has ended in a jump. */
    if (!address)
        return here.operation == OP_JUMP;
    return address == variable->site ||
           (here.operation == OP_CALL &&
            !calls_between(binary, address + here.length, variable->site)) ||
           (here.operation != OP_CALL && variable->initializer->constructs->len == 1 &&
            !calls_between(binary, address, variable->site));
}

struct subject initializer_subject(struct scene *scene, const struct span *initializer,
                                   const GArray *addresses, bool may_guess)
{
    struct mapping *mapping = span_mapping(scene, initializer);
    const struct routine *routine = span_routine(scene, initializer);
    if (!routine || routine->constructs->len == 0)
        return (struct subject){0};
    uint64_t address = addresses ? body_frame_of(scene, initializer, addresses).address : 0;
    bool is_certain = false;
    struct variable *variable =
        address ? variable_at_statement(scene->checker, mapping->model, address, &is_certain)
                : NULL;
    variable = variable ? variable : routine->constructs->pdata[routine->constructs->len - 1];
    if (!may_guess && !is_certain && !leads_to(mapping->model->binary, address, variable))
        return (struct subject){0};
    struct range range = {mapping->bias + variable->range.start, variable->range.size};
    return (struct subject){mapping, variable, range, NULL};
}

const char *function_label(struct scene *scene, const struct span *span)
{
    const struct mapping *mapping = span_mapping(scene, span);
    struct binary *binary = mapping ? model_binary(mapping->model) : NULL;
    return binary ? binary_function_name(binary, span->address - mapping->bias) : NULL;
}

static const char *function_title(struct scene *scene, const struct span *span, const char *kind)
{
    const struct mapping *mapping = span_mapping(scene, span);
    const char *name = function_label(scene, span);
    return name ? TEXT(scene, "the %s `%s`", kind, name)
                : TEXT(scene, "an unnamed %s of %s", kind,
                       mapping ? base_name(mapping->model->path) : "no module");
}

const char *span_title(struct scene *scene, struct span *span, const GArray *addresses)
{
    struct subject subject = {0};
    if (span->kind >= SPAN_FIRST_USE)
        subject = span_subject(scene, span);
    else if (span->kind == SPAN_INITIALIZER)
        subject = initializer_subject(scene, span, addresses, false);
    else if (span->registration)
        subject = teardown_subject(scene, span->registration);

    bool starts = span->kind >= SPAN_FIRST_USE || span->kind == SPAN_INITIALIZER;
    if (subject.mapping || subject.label)
        return TEXT(scene, "the %s of `%s`", starts ? "initializer" : "destructor",
                    subject_name(scene, &subject));
    const struct routine *routine =
        span->kind == SPAN_INITIALIZER ? span_routine(scene, span) : NULL;
    if (routine && routine->generated)
        return TEXT(scene, "an initializer in %s",
                    routine_source(span_mapping(scene, span), routine));
    return function_title(scene, span,
                          starts                                   ? "constructor function"
                          : span->kind == SPAN_FINALIZER           ? "destructor function"
                          : span->kind == SPAN_THREAD_EXIT_HANDLER ? "thread-local's destructor"
                                                                   : "exit handler");
}

static const char *verb_of(const struct record *record)
{
    bool kernel = record->detail & ACCESS_KERNEL;
    if (record->detail & ACCESS_UNKNOWN)
        return "used";
    if (record->detail & ACCESS_WRITE)
        return kernel ? "written by the kernel, in a system call made" : "written";
    return kernel ? "read by the kernel, in a system call made" : "read";
}

void finding_add_access(struct scene *scene, struct finding *finding, struct sighting access)
{
    struct snapshot snapshot = snapshot_of(scene, access.record);
    g_autoptr(GArray) addresses = stack_unwind(scene, snapshot);
    const char *user = access.during ? span_title(scene, access.during, addresses)
                       : (int)access.record->thread == scene->process->pid
                           ? "the main thread"
                           : TEXT(scene, "thread %" PRIu32, access.record->thread);
    struct span *outer = access.during ? access.during->outer : NULL;
    while (outer && outer->kind >= SPAN_FIRST_USE)
        outer = outer->outer;
    bool is_nested = outer && access.during->kind == SPAN_FIRST_USE;
    finding_add_note(finding,
                     TEXT(scene, "%s by %s%s%s", verb_of(access.record), user,
                          is_nested ? ", for " : "",
                          is_nested ? span_title(scene, outer, addresses) : ""),
                     NOWHERE, stack_describe(scene, snapshot));
}
