/* SARIF 2.1.0, the OASIS format that code-scanning services read. */
#include "base/text.h"
#include "report/check/report.h"
#include "report/json.h"

static const char *const descriptions[FINDING_KINDS] = {
    [FINDING_USE_BEFORE_INIT] = "A static is used before its initializer has run.",
    [FINDING_USE_AFTER_DESTROY] = "A static or thread-local is used after its destructor has run.",
    [FINDING_RECURSIVE_INIT] = "A static's initializer needs the static itself.",
    [FINDING_DEADLOCK] = "An initializer waits, through other threads or locks, for itself.",
    [FINDING_FORK_HANG] =
        "A forked child waits for an initializer on a thread that it does not have.",
    [FINDING_DOUBLE_INIT] = "Two modules construct or destroy the same object.",
    [FINDING_RACY_INIT] =
        "Two threads initialize a static that was compiled without thread safety.",
    [FINDING_ORDER_DEPENDENT] = "An initializer works only because of today's link or load order.",
};

/* In a message, braces hold arguments. */
static json_t *message(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "{", "{{", 0);
    g_string_replace(escaped, "}", "}}", 0);
    return json_pack("{so}", "text", json_text(escaped->str));
}

/* Services match a path below the working directory against their checkout. */
static json_t *location_of(struct location location, const char *module)
{
    g_autofree char *path =
        format_location((struct location){location.file ? location.file : module, 0});
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
    json_t *physical = json_pack("{s{ss}}", "artifactLocation", "uri", uri);
    if (location.line)
        json_put(physical, "region", json_pack("{si}", "startLine", (int)location.line));
    return json_pack("{so}", "physicalLocation", physical);
}

static json_t *stack_of(const struct note *note)
{
    json_t *frames = json_array();
    for (unsigned i = 0; i < note->stack->len; i++) {
        const struct frame *frame = &g_array_index(note->stack, struct frame, i);
        json_t *location = location_of(frame->location, frame->module);
        if (frame->function)
            json_put(location, "logicalLocations",
                     json_pack("[{so}]", "fullyQualifiedName", json_text(frame->function)));
        json_array_append_new(frames, json_pack("{so so}", "location", location, "module",
                                                json_text(base_name(frame->module))));
    }
    return json_pack("{so so}", "message", message(note->text), "frames", frames);
}

static json_t *result_of(const struct finding *finding)
{
    json_t *related = json_array();
    json_t *stacks = json_array();
    for (unsigned i = 0; i < finding->notes->len; i++) {
        const struct note *note = &g_array_index(finding->notes, struct note, i);
        json_t *location = location_of(note->location, finding->module);
        json_put(location, "id", json_count(i));
        json_put(location, "message", message(note->text));
        json_array_append_new(related, location);
        if (note->stack->len > 0)
            json_array_append_new(stacks, stack_of(note));
    }
    g_autofree char *text =
        g_strdup_printf("%s. %s Fix: %s", finding->summary, finding->cause, finding->fix);
    json_t *result = json_pack(
        "{ss si ss so s[o] so so s{so}}", "ruleId", finding_kind_names[finding->kind], "ruleIndex",
        finding->kind, "level", "error", "message", message(text), "locations",
        location_of(finding->definition, finding->module), "relatedLocations", related, "stacks",
        stacks, "partialFingerprints", "variable/v1", json_text(finding->variable));
    if (finding->accepted)
        json_put(result, "suppressions", json_pack("[{ss}]", "kind", "external"));
    return result;
}

static json_t *notifications_of(const struct findings *findings)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < findings->modules->len + findings->gaps->len; i++) {
        const struct examined *module =
            i < findings->modules->len ? findings->modules->pdata[i] : NULL;
        if (module && !module->gap)
            continue;
        g_autofree char *text = module
                                    ? g_strdup_printf("%s: %s", module->path, module->gap)
                                    : g_strdup(findings->gaps->pdata[i - findings->modules->len]);
        json_array_append_new(list,
                              json_pack("{ss so}", "level", "warning", "message", message(text)));
    }
    return list;
}

GString *check_to_sarif(const struct check_result *result)
{
    json_t *rules = json_array();
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        json_array_append_new(rules, json_pack("{ss so}", "id", finding_kind_names[kind],
                                               "shortDescription", message(descriptions[kind])));
    json_t *results = json_array();
    for (unsigned i = 0; i < result->findings->list->len; i++)
        json_array_append_new(results, result_of(result->findings->list->pdata[i]));
    json_t *run =
        json_pack("{s{s{ss ss so}} s[{sb so so}] so}", "tool", "driver", "name", "onset", "version",
                  ONSET_VERSION_TEXT, "rules", rules, "invocations", "executionSuccessful", true,
                  "commandLine", json_text(result->command), "toolExecutionNotifications",
                  notifications_of(result->findings), "results", results);
    GString *out = g_string_new(NULL);
    json_emit(out, "",
              json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                        "version", "2.1.0", "runs", run),
              JSON_INDENT(1));
    return g_string_append_c(out, '\n');
}
