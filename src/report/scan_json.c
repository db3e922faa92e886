#include "analysis/text.h"
#include "report/scan_report.h"

#include <inttypes.h>
#include <jansson.h>

static json_t *text(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *escaped = text_escape(bytes, "");
    return json_string_nocheck(escaped);
}

static json_t *count_or_null(uint64_t count, bool known)
{
    return known ? json_integer((json_int_t)(count & INT64_MAX)) : json_null();
}

/* As text, since many readers of JSON round large numbers. */
static json_t *address(const struct binary *binary, uint64_t value)
{
    const struct section *section = image_section_at(binary->image, value);
    if (!section)
        return json_null();
    if (image_is_object(binary->image))
        value -= section->range.start;
    return json_sprintf("0x%" PRIx64, value >= TLS_BASE ? value - TLS_BASE : value);
}

static json_t *texts(const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++)
        json_array_append_new(array, text(list->pdata[i]));
    return array;
}

static json_t *names(const GPtrArray *variables)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < variables->len; i++)
        json_array_append_new(array, text(((const struct variable *)variables->pdata[i])->name));
    return array;
}

static json_t *routines(struct binary *binary, const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++) {
        const struct routine *routine = list->pdata[i];
        struct location location = binary_routine_location(binary, routine);
        json_array_append_new(
            array,
            json_pack("{so so so so so so so sb sb so so so so sI}", "name", text(routine->name),
                      "table", text(routine->table), "priority",
                      count_or_null((uint64_t)routine->priority, routine->priority != NO_PRIORITY),
                      "address", address(binary, routine->address), "size",
                      count_or_null(routine->size, routine->size > 0), "file", text(location.file),
                      "line", count_or_null(location.line, location.line > 0), "toolchain",
                      routine->toolchain, "runs", !routine->never_runs, "variables",
                      names(routine->constructs), "destructors", names(routine->registers),
                      "assigns", names(routine->assigns), "exit_handlers", texts(routine->handlers),
                      "unnamed_destructors", (json_int_t)routine->unnamed_destructors));
    }
    return array;
}

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static json_t *variable_object(struct binary *binary, struct variable *variable)
{
    struct location location = binary_variable_location(binary, variable);
    json_t *object = json_object();
    set(object, "name", text(variable->name));
    set(object, "symbol", text(variable->symbol));
    set(object, "section", text(variable->section));
    set(object, "address",
        variable->range.size ? address(binary, variable->range.start) : json_null());
    set(object, "size", count_or_null(variable->range.size, true));
    set(object, "scope", text(scope_words[variable->scope]));
    set(object, "init", text(init_words[variable->init]));
    set(object, "thread_local", json_boolean(variable->thread_local));
    set(object, "read_only", json_boolean(variable->read_only));
    set(object, "destructor", json_boolean(variable->destructor));
    set(object, "certain", json_boolean(!variable->uncertain));
    set(object, "macro", text(variable->macro));
    set(object, "file", text(location.file));
    set(object, "line", count_or_null(location.line, location.line > 0));
    return object;
}

static int append_text(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

/* Writes and frees. A tree for a whole large binary would take more memory than its model. */
static void emit(GString *out, const char *before, json_t *value, size_t flags)
{
    g_string_append(out, before);
    json_dump_callback(value, append_text, out, flags | JSON_ENCODE_ANY);
    json_decref(value);
}

static void emit_binary(GString *out, const struct input *input, struct binary *binary)
{
    g_autoptr(GPtrArray) notes = describe_gaps(binary);
    json_t *head = json_object();
    set(head, "path", text(binary->path));
    set(head, "archive", text(input->archive ? input->path : NULL));
    set(head, "dependency", json_boolean(input->dependency));
    set(head, "machine", text(binary->image->machine->name));
    set(head, "build_id", text(binary->build_id));
    set(head, "debug_file", text(binary->debug_path));
    set(head, "stripped", json_boolean(binary->gaps & GAP_STRIPPED));
    set(head, "debug_info", json_boolean(binary->debug));
    set(head, "complete", json_boolean(!binary->gaps));
    set(head, "notes", texts(notes));
    emit(out, "{", head, JSON_EMBED);
    emit(out, ",\n\"initializers\": ", routines(binary, binary->initializers), 0);
    emit(out, ",\n\"finalizers\": ", routines(binary, binary->finalizers), 0);
    g_string_append(out, ",\n\"variables\": [");
    for (unsigned i = 0; i < binary->variables->len; i++)
        emit(out, i ? ",\n" : "\n", variable_object(binary, binary->variables->pdata[i]), 0);
    g_string_append(out, "]}");
}

static json_t *entries(const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++) {
        const struct baseline_entry *entry = list->pdata[i];
        json_t *object = json_pack("{ss so so}", "kind", entry->kind, "place", text(entry->place),
                                   "name", text(entry->name));
        if (entry->subject) {
            struct location location = gate_location(entry);
            set(object, "path", text(((struct gate_subject *)entry->subject)->binary->path));
            set(object, "file", text(location.file));
            set(object, "line", count_or_null(location.line, location.line > 0));
        }
        json_array_append_new(array, object);
    }
    return array;
}

GString *scan_to_json(const struct scan *scan, const struct gate *gate)
{
    static const char *const verdicts[] = {
        [GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_UNDECIDED] = "undecided"};
    GString *out = g_string_new("{\"format\": 1,\n\"files\": [");
    const char *separator = "\n";
    for (unsigned i = 0; i < scan->inputs->len; i++) {
        const struct input *input = scan->inputs->pdata[i];
        for (unsigned j = 0; j < input->binaries->len; j++, separator = ",\n") {
            g_string_append(out, separator);
            emit_binary(out, input, input->binaries->pdata[j]);
        }
    }
    emit(out, "],\n\"errors\": ", texts(scan->errors), 0);
    if (gate)
        emit(out, ",\n\"gate\": ",
             json_pack("{ss so so}", "verdict", verdicts[gate->verdict], "new",
                       entries(gate->added), "gone", entries(gate->gone)),
             0);
    return g_string_append(out, "}\n");
}
