#include "report/json.h"
#include "report/scan_report.h"

#include <inttypes.h>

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

static json_t *routines(struct binary *binary, const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++) {
        const struct routine *routine = list->pdata[i];
        struct location location = binary_routine_location(binary, routine);
        json_array_append_new(
            array,
            json_pack(
                "{so so so so so so so sb sb so so so so sI}", "name", json_text(routine->name),
                "table", json_text(routine->table), "priority",
                json_count_or_null((uint64_t)routine->priority, routine->priority != NO_PRIORITY),
                "address", address(binary, routine->address), "size",
                json_count_or_null(routine->size, routine->size > 0), "file",
                json_text(location.file), "line",
                json_count_or_null(location.line, location.line > 0), "toolchain",
                routine->toolchain, "runs", !routine->never_runs, "variables",
                json_names(routine->constructs), "destructors", json_names(routine->registers),
                "assigns", json_names(routine->assigns), "exit_handlers",
                json_texts(routine->handlers), "unnamed_destructors",
                (json_int_t)routine->unnamed_destructors));
    }
    return array;
}

static json_t *variable_object(struct binary *binary, struct variable *variable)
{
    struct location location = binary_variable_location(binary, variable);
    json_t *object = json_object();
    json_put(object, "name", json_text(variable->name));
    json_put(object, "symbol", json_text(variable->symbol));
    json_put(object, "section", json_text(variable->section));
    json_put(object, "address",
             variable->range.size ? address(binary, variable->range.start) : json_null());
    json_put(object, "size", json_count_or_null(variable->range.size, true));
    json_put(object, "scope", json_text(scope_words[variable->scope]));
    json_put(object, "init", json_text(init_words[variable->init]));
    json_put(object, "thread_local", json_boolean(variable->thread_local));
    json_put(object, "read_only", json_boolean(variable->read_only));
    json_put(object, "destructor", json_boolean(variable->destructor));
    json_put(object, "certain", json_boolean(!variable->uncertain));
    json_put(object, "macro", json_text(variable->macro));
    json_put(object, "file", json_text(location.file));
    json_put(object, "line", json_count_or_null(location.line, location.line > 0));
    return object;
}

static void emit_binary(GString *out, const struct input *input, struct binary *binary)
{
    g_autoptr(GPtrArray) notes = describe_gaps(binary);
    json_t *head = json_object();
    json_put(head, "path", json_text(binary->path));
    json_put(head, "archive", json_text(input->archive ? input->path : NULL));
    json_put(head, "dependency", json_boolean(input->dependency));
    json_put(head, "machine", json_text(binary->image->machine->name));
    json_put(head, "build_id", json_text(binary->build_id));
    json_put(head, "debug_file", json_text(binary->debug_path));
    json_put(head, "stripped", json_boolean(binary->gaps & GAP_STRIPPED));
    json_put(head, "debug_info", json_boolean(binary->debug));
    json_put(head, "complete", json_boolean(!binary->gaps));
    json_put(head, "notes", json_texts(notes));
    json_emit(out, "{", head, JSON_EMBED);
    json_emit(out, ",\n\"initializers\": ", routines(binary, binary->initializers), 0);
    json_emit(out, ",\n\"finalizers\": ", routines(binary, binary->finalizers), 0);
    g_string_append(out, ",\n\"variables\": [");
    for (unsigned i = 0; i < binary->variables->len; i++)
        json_emit(out, i ? ",\n" : "\n", variable_object(binary, binary->variables->pdata[i]), 0);
    g_string_append(out, "]}");
}

static json_t *entries(const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++) {
        const struct baseline_entry *entry = list->pdata[i];
        json_t *object = json_pack("{ss so so}", "kind", entry->kind, "place",
                                   json_text(entry->place), "name", json_text(entry->name));
        if (entry->subject) {
            struct location location = gate_location(entry);
            json_put(object, "path",
                     json_text(((struct gate_subject *)entry->subject)->binary->path));
            json_put(object, "file", json_text(location.file));
            json_put(object, "line", json_count_or_null(location.line, location.line > 0));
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
    json_emit(out, "],\n\"errors\": ", json_texts(scan->errors), 0);
    if (gate)
        json_emit(out, ",\n\"gate\": ",
                  json_pack("{ss so so}", "verdict", verdicts[gate->verdict], "new",
                            entries(gate->added), "gone", entries(gate->gone)),
                  0);
    return g_string_append(out, "}\n");
}
