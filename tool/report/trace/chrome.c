/* Chrome's trace-event format, which Perfetto reads. Its times are in microseconds. */
#include "report/json.h"
#include "report/trace/report.h"
#include "report/trace/words.h"
#include "timeline/naming.h"

/* Enough for nanoseconds, and too few to show rounding errors. */
enum { FLAGS = JSON_REAL_PRECISION(15) | JSON_COMPACT };

static double microseconds(uint64_t ns)
{
    return (double)ns / 1000;
}

/* Phases are asynchronous events, and so get a track of their own: exit can begin anywhere. */
static void emit_life(GString *out, const struct life *life)
{
    int pid = life->process->pid;
    json_emit(out, life->number ? ",\n" : "\n",
              json_pack("{ss ss si si s{so}}", "ph", "M", "name", "process_name", "pid", pid, "tid",
                        pid, "args", "name", json_text(life->process->command)),
              FLAGS);
    for (enum phase phase = 0; phase < PHASES; phase++) {
        for (unsigned end = 0; end < 2 && life->starts[phase] < life->starts[phase + 1]; end++)
            json_emit(out, ",\n",
                      json_pack("{ss ss ss si si si sf}", "ph", end ? "e" : "b", "cat", "phase",
                                "name", phase_words[phase], "id", (int)life->number + 1, "pid", pid,
                                "tid", pid, "ts", microseconds(life->starts[phase + end])),
                      FLAGS);
    }
}

static json_t *slice_of(const struct timeline *timeline, const struct event *event)
{
    json_t *details = json_object();
    g_autofree char *place = format_location(event->location);
    json_put(details, "module", json_text(event_module(event)));
    if (*place)
        json_put(details, "source", json_text(place));
    if (event->routine && event->routine->constructs->len > 0)
        json_put(details, "variables", json_names(event->routine->constructs));
    if (event->function)
        json_put(details, "function", json_text(event->function));
    if (event_has_faults(timeline, event))
        json_put(details, "page_faults", json_count(event->cost.faults));
    if (event->outcome != OUTCOME_DONE)
        json_put(details, "outcome", json_string(outcome_words[event->outcome]));
    if (event->awaited)
        json_put(details, "holder", json_count(event->awaited->thread));

    g_autofree char *name =
        g_strconcat(event->kind == EVENT_WAIT ? "wait for " : "", event->name, NULL);
    return json_pack("{ss ss so si so sf sf so}", "ph", "X", "cat", event_words[event->kind],
                     "name", json_text(name), "pid", event->life->process->pid, "tid",
                     json_count(event->thread), "ts", microseconds(event->start), "dur",
                     microseconds(event->end - event->start), "args", details);
}

GString *trace_to_chrome(struct timeline *timeline)
{
    name_events(timeline, timeline->events, NAMING_FULL);
    GString *out = g_string_new("{\"displayTimeUnit\": \"ns\",\n");
    json_emit(out, "\"otherData\": ", json_pack("{so}", "notes", json_texts(timeline->notes)), 0);
    g_string_append(out, ",\n\"traceEvents\": [");
    for (unsigned i = 0; i < timeline->lives->len; i++)
        emit_life(out, timeline->lives->pdata[i]);
    for (unsigned i = 0; i < timeline->events->len; i++)
        json_emit(out, ",\n", slice_of(timeline, timeline->events->pdata[i]), FLAGS);
    return g_string_append(out, "]}\n");
}
