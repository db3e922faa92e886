#include "report/html.h"
#include "report/trace_report.h"

HTML_EMBED(trace_style, "trace.css");
HTML_EMBED(trace_body, "trace.html");
HTML_EMBED(trace_model_script, "trace_model.js");
HTML_EMBED(trace_timeline_script, "trace_timeline.js");
HTML_EMBED(trace_table_script, "trace_table.js");
HTML_EMBED(trace_script, "trace.js");

GString *trace_to_html(const struct timeline *timeline, const GString *json)
{
    g_autofree char *title = g_strconcat("onset trace: ", timeline->command, NULL);
    g_autofree char *script = g_strjoin("\n", trace_model_script, trace_timeline_script,
                                        trace_table_script, trace_script, NULL);
    return html_render(&(struct html_page){title, trace_style, trace_body, script, json});
}
