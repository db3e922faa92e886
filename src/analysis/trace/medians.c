#include "analysis/trace/medians.h"

/* What is the same about an event, or a life, in every run. Addresses are not. */
struct identity {
    uint64_t program;  /* the quark of the executable's path, and how many such lives came before */
    uint64_t module;   /* the quark of its path, and the kind of span */
    uint64_t function; /* or the guard */
    uint64_t argument;
    uint64_t repeat; /* how many just like it came before */
};

struct medians {
    GHashTable *samples; /* from an identity to a GArray of uint64_t: a row of values a run */
    unsigned runs;
};

typedef void visitor(GArray *samples, uint64_t *const *values, unsigned count);

struct medians *medians_new(void)
{
    struct medians *medians = g_new0(struct medians, 1);
    medians->samples = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_array_unref);
    return medians;
}

void medians_free(struct medians *medians)
{
    g_hash_table_unref(medians->samples);
    g_free(medians);
}

static uint64_t count_repeat(GHashTable *seen, const struct identity *identity)
{
    GBytes *key = g_bytes_new(identity, sizeof *identity);
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(seen, key));
    g_hash_table_insert(seen, key, GSIZE_TO_POINTER(count + 1));
    return count;
}

static GArray *samples_of(struct medians *medians, const struct identity *identity)
{
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof *identity);
    GArray *samples = g_hash_table_lookup(medians->samples, key);
    if (!samples) {
        samples = g_array_new(false, false, sizeof(uint64_t));
        g_hash_table_insert(medians->samples, g_steal_pointer(&key), samples);
    }
    return samples;
}

static uint64_t offset_in(const struct mapping *mapping, uint64_t address)
{
    return mapping && mapping_contains(mapping, address) ? address - mapping->bias : 0;
}

static struct identity identify(const struct event *event, uint64_t program)
{
    const struct span *span = event->span;
    const struct registration *registration = span ? span->registration : NULL;
    return (struct identity){
        program,
        (uint64_t)g_quark_from_string(event_module(event)) << 32 | (span ? span->kind + 1 : 0),
        span ? offset_in(event->mapping, span->address) : 0,
        registration ? offset_in(event->mapping, registration->record->b) : 0, 0};
}

static void visit_all(struct medians *medians, struct timeline *timeline, visitor *visit)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (unsigned i = 0; i < timeline->lives->len; i++) {
        struct life *life = timeline->lives->pdata[i];
        struct identity whole = {.program = (uint64_t)g_quark_from_string(life->executable) << 32};
        whole.program |= count_repeat(seen, &whole);
        uint64_t *times[PHASES + 2] = {[PHASES] = &life->startup, &life->total};
        for (unsigned phase = 0; phase < PHASES; phase++)
            times[phase] = &life->phases[phase];
        visit(samples_of(medians, &whole), times, G_N_ELEMENTS(times));

        for (unsigned j = 0; j < life->events->len; j++) {
            struct event *event = life->events->pdata[j];
            struct identity identity = identify(event, whole.program);
            identity.repeat = count_repeat(seen, &identity);
            uint64_t *costs[] = {&event->cost.wall, &event->cost.self, &event->cost.faults};
            /* How long it went on is what matters about one that never ended. */
            if (event->outcome == OUTCOME_DONE || event->outcome == OUTCOME_FAILED)
                visit(samples_of(medians, &identity), costs, G_N_ELEMENTS(costs));
        }
    }
}

static void remember(GArray *samples, uint64_t *const *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(samples, values[i], 1);
}

static void replace(GArray *samples, uint64_t *const *values, unsigned count)
{
    unsigned runs = samples->len / count;
    g_autoptr(GArray) column = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < count; i++) {
        g_array_set_size(column, 0);
        for (unsigned run = 0; run < runs; run++)
            g_array_append_val(column, g_array_index(samples, uint64_t, run * count + i));
        g_array_sort(column, compare_addresses);
        *values[i] = (g_array_index(column, uint64_t, (runs - 1) / 2) +
                      g_array_index(column, uint64_t, runs / 2)) /
                     2;
    }
}

void medians_add(struct medians *medians, struct timeline *timeline)
{
    visit_all(medians, timeline, remember);
    medians->runs++;
}

void medians_apply(struct medians *medians, struct timeline *timeline)
{
    visit_all(medians, timeline, replace);
    timeline->runs = medians->runs;
}
