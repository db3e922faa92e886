#include "base/text.h"
#include "report/check/report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

enum { SHOWN_FRAMES = 8, SHOWN_NAME = 96, SHOWN_MODULES = 4, SHOWN_FINDINGS = 20, WIDTH = 100 };

/* As a compiler begins a line, so that editors can jump to it. */
static void print_heading(const struct console *console, struct location location,
                          const char *otherwise, enum style style, const char *severity)
{
    g_autofree char *place = format_location(location);
    console_print(console, STYLE_BOLD, "%s: ", *place ? place : otherwise);
    console_print(console, style, "%s: ", severity);
}

/* Without what is inside its angle brackets if it is long, and then without its parameters. */
static char *shorten(const char *name)
{
    if (strlen(name) <= SHOWN_NAME || strstr(name, "operator"))
        return g_strdup(name);
    GString *text = g_string_new(NULL);
    int depth = 0;
    for (const char *next = name; *next; next++) {
        depth -= *next == '>';
        if (depth <= 0)
            g_string_append_c(text, *next);
        depth += *next == '<';
    }
    const char *parameters = strrchr(text->str, '(');
    if (text->len > SHOWN_NAME && parameters && parameters > text->str)
        g_string_append(g_string_truncate(text, (size_t)(parameters - text->str)), "(...)");
    return g_string_free(text, false);
}

static void print_frame(const struct console *console, unsigned number, const struct frame *frame,
                        bool all)
{
    g_autofree char *name =
        !frame->function || all ? g_strdup(frame->function) : shorten(frame->function);
    g_autofree char *place =
        frame->location.line
            ? format_location(frame->location)
            : g_strdup_printf("%s+0x%" PRIx64, base_name(frame->module), frame->offset);
    console_print(console, STYLE_PLAIN, "    #%u %s%s", number, name ? name : "", name ? "  " : "");
    console_print(console, STYLE_DIM, "%s", place);
    console_end_line(console);
}

/* The outermost frames say whose work it was, so a long stack loses its middle. */
static void print_stack(const struct console *console, const GArray *stack, bool all)
{
    unsigned hidden = all || stack->len <= SHOWN_FRAMES + 1 ? 0 : stack->len - SHOWN_FRAMES;
    for (unsigned i = 0; i < stack->len; i++) {
        if (hidden && i == SHOWN_FRAMES / 4) {
            console_print(console, STYLE_DIM, "    ... %u more", hidden);
            console_end_line(console);
            i += hidden;
        }
        print_frame(console, i, &g_array_index(stack, struct frame, i), all);
    }
}

static void print_paragraph(const struct console *console, enum style style, const char *label,
                            const char *text)
{
    enum { INDENT = 7 };
    console_print(console, style, "  %s ", label);
    for (size_t room = WIDTH - INDENT; strlen(text) > room;) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space)
            break;
        console_print(console, STYLE_PLAIN, "%.*s", (int)(space - text), text);
        console_end_line(console);
        console_print(console, STYLE_PLAIN, "%*s", INDENT, "");
        text = space + 1;
    }
    console_print(console, STYLE_PLAIN, "%s", text);
    console_end_line(console);
}

static void print_finding(const struct console *console, const struct finding *finding,
                          bool names_process, bool all)
{
    const char *module = base_name(finding->module);
    print_heading(console, finding->definition, module, STYLE_BAD, "error");
    console_print(console, STYLE_BOLD, "%s", finding->summary);
    console_print(console, STYLE_PLAIN, " [%s]", finding_kind_names[finding->kind]);
    console_end_line(console);
    for (unsigned i = 0; i < finding->notes->len; i++) {
        const struct note *note = &g_array_index(finding->notes, struct note, i);
        print_heading(console, note->location, module, STYLE_DIM, "note");
        console_print(console, STYLE_PLAIN, "%s", note->text);
        console_end_line(console);
        print_stack(console, note->stack, all);
    }
    if (names_process) {
        g_autofree char *process =
            g_strdup_printf("process %d, %.200s", finding->pid, finding->command);
        print_paragraph(console, STYLE_BOLD, "in: ", process);
    }
    print_paragraph(console, STYLE_BOLD, "why:", finding->cause);
    print_paragraph(console, STYLE_GOOD, "fix:", finding->fix);
    console_end_line(console);
}

/* One line for all the user's modules, or the system's, with the same gap or with none. */
static void print_modules(const struct console *console, const GPtrArray *modules, const char *gap,
                          bool is_users, bool all)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned i = 0; i < modules->len; i++) {
        const struct examined *module = modules->pdata[i];
        if (module->is_users == is_users && g_strcmp0(module->gap, gap) == 0 &&
            (count++ < SHOWN_MODULES || all))
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", base_name(module->path));
    }
    if (count > SHOWN_MODULES && !all)
        g_string_append_printf(names, " and %u more", count - SHOWN_MODULES);
    if (count == 0)
        return;
    console_print(console, gap && is_users ? STYLE_WARNING : STYLE_PLAIN,
                  "  %sexamined%s: ", is_users ? "" : "of the system's, ", gap ? " in part" : "");
    console_print(console, STYLE_PLAIN, "%s", names->str);
    /* What to do about a gap follows a semicolon, and is of no use for the system's modules. */
    if (gap)
        console_print(console, STYLE_PLAIN, " (%.*s)", (int)strcspn(gap, is_users ? "" : ";"), gap);
    console_end_line(console);
}

static bool is_partial(const struct findings *findings)
{
    bool partial = findings->gaps->len > 0;
    for (unsigned i = 0; i < findings->modules->len; i++)
        partial |= ((const struct examined *)findings->modules->pdata[i])->gap != NULL;
    return partial;
}

static void print_coverage(const struct console *console, const GPtrArray *modules, bool is_users,
                           bool all)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    print_modules(console, modules, NULL, is_users, all);
    for (unsigned i = 0; i < modules->len; i++) {
        const char *gap = ((const struct examined *)modules->pdata[i])->gap;
        if (gap && g_hash_table_add(told, (char *)gap))
            print_modules(console, modules, gap, is_users, all);
    }
}

static void print_gaps(const struct console *console, const struct findings *findings, bool all)
{
    for (unsigned i = 0; i < findings->gaps->len; i++) {
        bool is_rest = !all && i == 2 * SHOWN_MODULES;
        console_print(console, STYLE_WARNING, "  not examined: ");
        if (is_rest)
            console_print(console, STYLE_PLAIN, "%u more things; --all lists them",
                          findings->gaps->len - i);
        else
            console_print(console, STYLE_PLAIN, "%s", (const char *)findings->gaps->pdata[i]);
        console_end_line(console);
        if (is_rest)
            break;
    }
}

static void print_summary(const struct console *console, const struct check_result *result,
                          unsigned unshown)
{
    const struct findings *findings = result->findings;
    unsigned count = findings_count_new(findings);
    const char *new = result->baseline_path ? "new " : "";
    console_print(console, STYLE_BOLD, "onset check: ");
    if (count > 0)
        console_print(console, STYLE_BAD, "%u %sfinding%s", count, new, plural(count));
    else
        console_print(console, STYLE_GOOD, "no %sfindings%s", new,
                      is_partial(findings) ? " in what was examined" : "");
    if (unshown > 0)
        console_print(console, STYLE_PLAIN, " (--all shows the other %u)", unshown);
    if (findings->processes > 1)
        console_print(console, STYLE_PLAIN, ", from %u processes", findings->processes);
    if (result->baseline_path)
        console_print(console, STYLE_PLAIN, "; %s accepts %u", result->baseline_path,
                      findings->list->len - count);
    if (result->gone > 0)
        console_print(console, STYLE_PLAIN, ", and lists %u that did not occur", result->gone);
    if (findings->ended > 0)
        console_print(console, STYLE_PLAIN, "; %u stuck process%s ended", findings->ended,
                      findings->ended == 1 ? " was" : "es were");
    else if (WIFSIGNALED(result->wait_status))
        console_print(console, STYLE_PLAIN, "; the program died of SIG%s",
                      sigabbrev_np(WTERMSIG(result->wait_status)) ?: "RT");
    console_end_line(console);
}

void check_print(const struct console *console, const struct check_result *result, bool all)
{
    const struct findings *findings = result->findings;
    unsigned count = 0;
    for (unsigned i = 0; i < findings->list->len; i++) {
        const struct finding *finding = findings->list->pdata[i];
        if (!finding->accepted && (count++ < SHOWN_FINDINGS || all))
            print_finding(console, finding, findings->processes > 1, all);
    }
    print_summary(console, result, all ? 0 : count - MIN(count, SHOWN_FINDINGS));
    print_coverage(console, findings->modules, true, all);
    print_gaps(console, findings, all);
    print_coverage(console, findings->modules, false, all);
    if (result->is_refused) {
        console_print(console, STYLE_BAD, "onset check: some of your code went unexamined.");
        console_print(console, STYLE_PLAIN,
                      " Mend that as said above, accept it with --allow-partial, or name the code "
                      "that matters with --only.");
        console_end_line(console);
    }
}
