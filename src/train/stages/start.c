/* Draws the first weights. */
#include "train/stages/start.h"

#include <math.h>
#include <string.h>

#include "data/source/contexts.h"
#include "device/batch.h"
#include "device/load.h"
#include "train/optimizers/optimizer.h"
#include "units/strips.h"

float gbs_scaled_deviation(const gbs_graph *graph, const gbs_coupling *coupling, double deviation)
{
    return (float)(deviation / gbs_units_spread(&graph->groups[coupling->lower].units) /
                   gbs_units_spread(&graph->groups[coupling->upper].units));
}

void gbs_start_parameters(const gbs_graph *graph, const gbs_context *ctx,
                          const gbs_optimizer_config *config, gbs_first_weights weights)
{
    gbs_rng_key rng = {(uint64_t)ctx->seed, GBS_FOR_WEIGHTS, (uint32_t)gbs_stack_height(graph) - 1};

    for (size_t group = 0; gbs_next_in(gbs_sparse_groups(graph, config), &group); group++) {
        const gbs_units units = gbs_graph_units(graph, group, graph->base);

        for (size_t unit = 0; unit < units.count; unit++)
            gbs_units_start(&units, unit, config->sparsity, 0);
    }
    memcpy(graph->parameters, graph->base, graph->unit_params_size * sizeof(float));

    /* Units of one layer need no telling apart, so the weights among them start at zero. */
    for (; rng.tick < graph->coupling_count; rng.tick++) {
        const gbs_coupling *coupling = &graph->couplings[rng.tick];

        if (graph->groups[coupling->lower].layer != graph->groups[coupling->upper].layer &&
            coupling->ops->init != NULL)
            coupling->ops->init(coupling, rng,
                                weights.rule != NULL ? weights.rule(graph, coupling)
                                                     : weights.deviation);
    }
    gbs_graph_refresh(graph);
}

gbs_status gbs_balance_biases(gbs_arena *arena, const gbs_graph *graph,
                              void (*gather)(const gbs_batch *means))
{
    gbs_batch means = gbs_batch_alloc(arena, graph, 1, false);

    gbs_batch_hold_means(&means, arena, graph->visible | graph->hidden);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t group = 0; group < graph->group_count; group++)
        gbs_batch_mean(&means, group, gbs_independent(graph), means.groups[group].values);
    gather(&means);

    for (size_t group = 0; gbs_next_in(graph->learnt, &group); group++)
        gbs_cpu()->add_row(graph->groups[group].units.params, -1,
                           gbs_reals_of(means.groups[group].input, 0),
                           graph->groups[group].units.width);
    return GBS_OK;
}

/* ---- The independent model ------------------------------------------------------------------- */

/* Counts the rows, as the graph sees them, and fits each unit on its own. */

enum {
    STACK_ROWS = 128,
    MAX_STACK_ROWS = 8192 /* which fix a unit's rate to about half a percent */
};

typedef struct tally {
    float *cells[GBS_MAX_KINDS];
    float *features; /* of a row's context */

    /* For a kind with a law, each unit's count, sum and sum of squares. Else each slot's count. */
    double *sums[GBS_MAX_KINDS];
} tally;

static void count_row(const gbs_graph *graph, const tally *counts, double weight, bool cut_greys)
{
    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;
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
    double expected[GBS_MAX_UNIT_PARAMS];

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
        units->params[slot] = (float)(log(counts[slot] + 1 / levels) - mean);
}

static void count_table(const gbs_graph *graph, const gbs_dataset *dataset, const tally *counts)
{
    const gbs_source *source = &dataset->source;
    const gbs_rows *rows = &dataset->train;
    const bool cut_greys = source->has_greys && source->schema->binarize == GBS_BINARIZE_THRESHOLD;

    for (size_t i = 0; i < rows->count; i++) {
        gbs_source_expect(source, rows->numbers[gbs_min(i + 1, rows->count - 1)]);
        gbs_source_read(source, rows->numbers[i], counts->cells);
        if (graph->given != 0)
            gbs_enter_context(source->schema, gbs_context_at(source, rows->numbers[i]),
                              counts->cells, counts->features);
        count_row(graph, counts, gbs_row_weight(rows, i) / dataset->mean_weight, cut_greys);
    }
}

static gbs_status count_entries(gbs_arena *arena, const gbs_dataset *dataset, double *sums)
{
    const gbs_rows *rows = &dataset->train;
    const size_t count = dataset->source.schema->groups->count;
    const gbs_values bits = gbs_values_alloc(arena, GBS_BITS, 1, count);
    const gbs_lists on = gbs_lists_alloc(arena, bits);
    double total = 0;

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows->count; i++) {
        const double weight = gbs_row_weight(rows, i) / dataset->mean_weight;

        gbs_source_read_bits(&dataset->source, rows->numbers[i], gbs_bits_of(bits, 0));
        gbs_list_active(on, bits);
        for (size_t entry = 0; entry < *on.length; entry++)
            sums[count + on.index[entry]] += weight;
        total += weight;
    }
    for (size_t unit = 0; unit < count; unit++) {
        sums[unit] = total;
        sums[2 * count + unit] = sums[count + unit];
    }
    return GBS_OK;
}

static gbs_status count_stack(gbs_arena *arena, const gbs_graph *graph, const gbs_dataset *dataset,
                              bool means, const tally *counts)
{
    const gbs_source *source = &dataset->source;
    const gbs_rows rows = gbs_rows_thin(arena, &dataset->train, MAX_STACK_ROWS);
    const gbs_batch scratch = gbs_batch_alloc_for(arena, graph, source, STACK_ROWS, means);
    gbs_batch batch;

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows.count; i++) {
        if (i % STACK_ROWS == 0) {
            gbs_batch_slice(&batch, &scratch, (gbs_range){0, gbs_min(STACK_ROWS, rows.count - i)});
            gbs_batch_load(&batch, source, rows.numbers + i, source->schema->binarize,
                           (gbs_rng_key){0, GBS_FOR_GREYS}, NULL);
        }
        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++)
            for (size_t unit = 0; unit < graph->groups[group].units.count; unit++)
                counts->cells[group][unit] =
                    (float)gbs_units_get(&graph->groups[group].units, scratch.groups[group].values,
                                         i % STACK_ROWS, unit);
        count_row(graph, counts, gbs_row_weight(&rows, i) / dataset->mean_weight, false);
    }
    return GBS_OK;
}

gbs_status gbs_fit_base(gbs_arena *arena, const gbs_graph *graph, const gbs_dataset *dataset,
                        bool means)
{
    tally counts = {.features = gbs_arena_alloc(
                        arena, gbs_padded(gbs_graph_slots(graph, graph->given)), sizeof(float))};

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        counts.cells[group] =
            gbs_arena_alloc(arena, graph->groups[group].units.count, sizeof(float));
        counts.sums[group] =
            gbs_arena_alloc(arena, 3 * graph->groups[group].units.width, sizeof(double));
    }
    GBS_TRY(gbs_arena_status(arena));
    if (!gbs_sees_cells(graph))
        GBS_TRY(count_stack(arena, graph, dataset, means, &counts));
    else if (dataset->source.bit_at != NULL && counts.sums[0] != NULL)
        GBS_TRY(count_entries(arena, dataset, counts.sums[0]));
    else
        count_table(graph, dataset, &counts);

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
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
