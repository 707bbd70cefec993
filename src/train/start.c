/* Fits the independent model, and draws the first weights. */
#include "train/start.h"

#include <math.h>
#include <string.h>

#include "model/batch.h"
#include "units/strips.h"

/* Hinton (2010): large enough to tell the hidden units apart, and too small to mean anything. */
#define FIRST_WEIGHT 0.01

typedef struct tally {
    float *cells[GBS_MOST_KINDS];

    /* For a kind with a law, each unit's count, sum and sum of squares. Else each slot's count. */
    double *sums[GBS_MOST_KINDS];
} tally;

static void count_row(const gbs_schema *schema, const tally *counts, double weight, bool cut_greys)
{
    for (size_t group = 0; group < schema->group_count; group++) {
        const gbs_units *units = &schema->groups[group];
        float *cells = counts->cells[group];

        for (size_t unit = 0; cut_greys && units->kind->form == GBS_BITS && unit < units->count;
             unit++)
            if (!isnan(cells[unit]))
                cells[unit] = cells[unit] > 0.5F ? 1 : 0;

        if (units->kind->law != NULL)
            gbs_cpu()->add_moments(counts->sums[group], weight, cells, units->count);
        else
            for (size_t unit = 0; unit < units->count; unit++)
                if (!isnan(cells[unit]))
                    counts->sums[group][units->first_slot[unit] + (size_t)cells[unit]] += weight;
    }
}

/* One further row, drawn from the unit's broad start, keeps every value possible. */
static void start_unit(const gbs_units *units, size_t unit, const double *sums)
{
    const gbs_unit broad = gbs_unit_at(units, unit);
    double expected[GBS_MOST_OWN];

    units->kind->law->expect(&broad, expected);

    const double count = sums[unit] + 1;
    const double mean = (sums[units->count + unit] + expected[0]) / count;
    const double square = (sums[2 * units->count + unit] + units->kind->law->variance(&broad) +
                           expected[0] * expected[0]) /
                          count;
    gbs_units_start(units, unit, mean, fmax(square - mean * mean, 1 / (count * count)));
}

/* The biases add up to zero: the gauge in which they are smallest. */
static void start_categories(const gbs_units *units, size_t unit, const double *counts)
{
    const double levels = units->levels[unit];
    double mean = 0;

    for (size_t slot = units->first_slot[unit]; slot < units->first_slot[unit + 1]; slot++)
        mean += log(counts[slot] + 1 / levels) / levels;
    for (size_t slot = units->first_slot[unit]; slot < units->first_slot[unit + 1]; slot++)
        units->own[slot] = (float)(log(counts[slot] + 1 / levels) - mean);
}

static gbs_status fit_base(gbs_pool *pool, const gbs_graph *graph, const gbs_lesson *lesson)
{
    const gbs_source *source = &lesson->source;
    const gbs_schema *schema = source->schema;
    const gbs_rows *rows = &lesson->train;
    const bool cut_greys = source->has_greys && schema->binarize == GBS_BINARIZE_THRESHOLD;
    tally counts = {0};

    for (size_t group = 0; group < schema->group_count; group++) {
        counts.cells[group] = gbs_pool_take(pool, schema->groups[group].count, sizeof(float));
        counts.sums[group] = gbs_pool_take(pool, 3 * schema->groups[group].width, sizeof(double));
    }
    GBS_TRY(gbs_pool_status(pool));

    for (size_t i = 0; i < rows->count; i++) {
        gbs_source_expect(source, rows->numbers[gbs_min(i + 1, rows->count - 1)]);
        gbs_source_read(source, rows->numbers[i], counts.cells);
        count_row(schema, &counts, gbs_row_weight(rows, i) / lesson->mean_weight, cut_greys);
    }

    for (size_t group = 0; group < schema->group_count; group++) {
        const gbs_units units = gbs_graph_units(graph, group, graph->base);

        for (size_t unit = 0; unit < units.count; unit++) {
            if (units.kind->law != NULL)
                start_unit(&units, unit, counts.sums[group]);
            else
                start_categories(&units, unit, counts.sums[group]);
        }
    }
    return GBS_OK;
}

static void draw_weights(const gbs_graph *graph, size_t index, uint64_t seed)
{
    const gbs_coupling *coupling = &graph->couplings[index];
    const gbs_units *lower = &graph->groups[coupling->lower].units;
    const gbs_units *upper = &graph->groups[coupling->upper].units;
    const float size = (float)(FIRST_WEIGHT / gbs_units_spread(lower) / gbs_units_spread(upper));
    const gbs_draws draws = {seed, GBS_FOR_WEIGHTS, .tick = index};

    for (size_t row = 0; row < lower->width; row++) {
        for (gbs_range strip = {0}; gbs_next_strip(&strip, upper->width);) {
            float normals[GBS_STRIP];

            gbs_cpu()->normals(normals, strip.first, strip.count, &draws, row);
            for (size_t i = 0; i < strip.count; i++)
                *gbs_panels_entry(coupling->up, row, strip.first + i) = size * normals[i];
        }
    }
}

/* Each bias gives back what the new weights add at the other side's means. Otherwise large counts
 * would drive their neighbours to an extreme from the start. */
static gbs_status balance_biases(gbs_pool *pool, const gbs_graph *graph)
{
    gbs_batch means = gbs_batch_take(pool, graph, 1, false);

    for (size_t group = 0; group < graph->group_count; group++)
        means.groups[group].values =
            gbs_values_take(pool, GBS_REALS, 1, graph->groups[group].units.width);
    GBS_TRY(gbs_pool_status(pool));

    for (size_t group = 0; group < graph->group_count; group++)
        gbs_batch_mean(&means, group, gbs_independent(graph), means.groups[group].values);
    gbs_batch_push(&means, graph->visible);
    gbs_batch_push(&means, graph->hidden);
    for (size_t group = 0; group < graph->group_count; group++)
        gbs_cpu()->add_row(graph->groups[group].units.own, -1,
                           gbs_reals_of(means.groups[group].input, 0),
                           graph->groups[group].units.width);
    return GBS_OK;
}

gbs_set gbs_sparse_groups(const gbs_graph *graph, const gbs_options *options)
{
    gbs_set groups = 0;

    for (size_t group = 0; options->sparsity > 0 && gbs_next_in(graph->hidden, &group); group++)
        if (graph->groups[group].units.kind->form == GBS_BITS)
            groups |= gbs_only(group);
    return groups;
}

static void start_sparse_groups(const gbs_graph *graph, const gbs_options *options)
{
    for (size_t group = 0; gbs_next_in(gbs_sparse_groups(graph, options), &group); group++) {
        const gbs_units units = gbs_graph_units(graph, group, graph->base);

        for (size_t unit = 0; unit < units.count; unit++)
            gbs_units_start(&units, unit, options->sparsity, 0);
    }
}

gbs_status gbs_start_graph(const gbs_graph *graph, const gbs_lesson *lesson,
                           const gbs_options *options)
{
    gbs_pool pool = {0};
    gbs_status status = fit_base(&pool, graph, lesson);

    if (status == GBS_OK) {
        start_sparse_groups(graph, options);
        memcpy(graph->parameters, graph->base, graph->own_size * sizeof(float));
        for (size_t i = 0; i < graph->coupling_count; i++)
            draw_weights(graph, i, (uint64_t)options->seed);
        gbs_graph_refresh(graph);
        status = balance_biases(&pool, graph);
    }
    gbs_pool_release(&pool);
    return status;
}
