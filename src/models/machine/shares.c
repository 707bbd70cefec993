/* docs/evaluation.md states the rules. */
#include "models/machine/shares.h"

#include "base/text.h"

enum {
    MAX_TALLIED = 1 << 16 /* rows, which a float still counts one by one */
};

#define VETTING_BUDGET 1e10

/* A mean is off if it is this many deviations, and standard errors, from the data's. */
#define MIN_EFFECT 0.15
#define MIN_ERRORS 5.0

static const char remedy[] = "train the model again with the default options, or if it had those, "
                             "with more --steps or a larger --l2";

gbs_tally gbs_tally_alloc(gbs_arena *arena, const gbs_model *model)
{
    const gbs_graph *graph = gbs_stack_level(&model->graph, 0);

    return (gbs_tally){graph, gbs_arena_alloc(arena, graph->unit_params_size, sizeof(float))};
}

void gbs_tally_add(gbs_tally *tally, const gbs_batch *rows)
{
    if (tally->rows >= MAX_TALLIED)
        return;
    for (size_t group = 0; gbs_next_in(tally->graph->visible, &group); group++)
        gbs_values_add_up(tally->sums + tally->graph->groups[group].offset,
                          rows->groups[group].values, NULL);
    tally->rows += rows->rows;
}

/* The largest gap among a unit's slots. A share has the larger variance of its two sides, since a
 * rare value may be absent from one. */
static double gap_of(const gbs_tally *tally, size_t group, size_t unit)
{
    const gbs_units base = gbs_graph_units(tally->graph, group, tally->graph->base);
    const float *sums = tally->sums + tally->graph->groups[group].offset;
    double largest = 0;

    for (size_t level = 0; level < gbs_unit_slots(&base, unit); level++) {
        const gbs_moments data = gbs_slot_moments(&base, unit, level);
        const double drawn = sums[base.first_slot[unit] + level] / (double)tally->rows;
        const double variance =
            fmax(data.variance, base.kind->form != GBS_REALS ? drawn * (1 - drawn) : 0);

        largest = fmax(largest, fabs(drawn - data.mean) / sqrt(variance + 1 / (double)tally->rows));
    }
    return largest;
}

double gbs_tally_distance(const gbs_tally *tally)
{
    double squares = 0;
    size_t count = 0;

    for (size_t group = 0; gbs_next_in(tally->graph->visible, &group); group++)
        for (size_t unit = 0; unit < tally->graph->groups[group].units.count; unit++, count++)
            squares += pow(gap_of(tally, group, unit), 2);
    return sqrt(squares / (double)count);
}

/* A column's mean over the cells that it has may be far from its true one, and training has then
 * judged the model better than this can. */
static bool knows_means(const gbs_model *model)
{
    return model->recipe != NULL && json_object_get(model->training, "missing_cells") == NULL;
}

bool gbs_tally_matches(const gbs_tally *tally, const gbs_model *model, const gbs_context *ctx)
{
    const gbs_schema *schema = &model->schema;
    double largest = fmax(MIN_EFFECT, MIN_ERRORS / sqrt((double)tally->rows));
    size_t worst = GBS_NOWHERE;
    char number[GBS_NUMBER_SIZE];

    for (size_t i = 0; knows_means(model) && i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];
        const double gap = column->kind != NULL && !column->constant
                               ? gap_of(tally, column->group, column->unit)
                               : 0;

        if (gap > largest) {
            largest = gap;
            worst = i;
        }
    }
    if (worst != GBS_NOWHERE)
        gbs_warn(ctx,
                 "the model's shares cannot be trusted: in its samples, column %s is %.1f "
                 "deviations from its mean in the training rows; %s",
                 gbs_schema_title(schema, worst, number), largest, remedy);
    return worst == GBS_NOWHERE;
}

static gbs_status run_free(gbs_arena *arena, const gbs_model *model, const gbs_context *ctx,
                           const gbs_sampler_config *config, bool *trusted)
{
    const gbs_batch none = gbs_batch_alloc(arena, &model->graph, 1, false);
    const gbs_context alone = gbs_quiet(gbs_alone(*ctx));
    gbs_sampler_config own = *config;
    gbs_tally tally = gbs_tally_alloc(arena, model);
    gbs_samplers samplers;

    GBS_TRY(gbs_arena_status(arena));
    own.kind = GBS_SAMPLER_AUTO;
    own.steps = own.chains = GBS_AUTO;
    GBS_TRY(
        gbs_samplers_try(&samplers, arena, &none, GBS_VETTING_ROWS, VETTING_BUDGET, &alone, &own));
    gbs_tally_add(&tally, &samplers.chosen->chains);

    *trusted = samplers.chosen->mixed && gbs_tally_matches(&tally, model, ctx);
    if (!samplers.chosen->mixed)
        gbs_warn(ctx,
                 "the model's shares cannot be trusted: a short run of its chains does not mix, so "
                 "clusters may have the wrong weights; %s",
                 remedy);
    return GBS_OK;
}

gbs_status gbs_vet_shares(const gbs_model *model, const gbs_context *ctx,
                          const gbs_sampler_config *config, bool *trusted)
{
    const json_t *verdict = json_object_get(model->training, "trusted");
    gbs_arena arena = {0};

    *trusted = true;
    gbs_warn_if_distrusted(model, ctx);
    if (verdict != NULL || model->recipe == NULL || model->graph.mixture != NULL ||
        !gbs_sees_cells(&model->graph))
        return GBS_OK;

    const gbs_status status = run_free(&arena, model, ctx, config, trusted);

    gbs_arena_release(&arena);
    return status;
}
