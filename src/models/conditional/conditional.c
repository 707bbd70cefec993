/* The conditional type, and its two stages: a regression of each column on the context, and then
 * the whole machine, whose hidden units add to that. */
#include "models/conditional/conditional.h"

#include <float.h>

#include "model/structure.h"
#include "train/learners/two_phase.h"
#include "train/stages/start.h"

/* Each number was chosen on validation rows. */
enum {
    REGRESSION_UPDATES = 2000,
    USUAL_UPDATES = 14000,
    USUAL_SWEEPS = 24,
    FEWEST_UPDATES = 500,
    MAX_EPOCHS = 1000
};

#define RATE 0.015
#define FIRST_WEIGHT 0.05

/* L2 is a prior, so it is divided by the rows. It tightens with the features, and where those and
 * the columns are many for the rows. */
#define LOOSEST_PRIOR 0.25
#define TIGHTEST_PRIOR 5
#define PRIOR_A_FEATURE 0.002
#define PRIOR_A_COLUMN_A_ROW 20

/* Of a row's products with its context, for each weight, in the units of gbs_graph_sweep_cost(). */
#define CONTEXT_COST (3.0 / GBS_BLOCK)

static gbs_status alloc_trend(gbs_schema *schema)
{
    schema->context.trend =
        gbs_arena_alloc(&schema->arena, gbs_trend_size(gbs_trend_shape_of(schema)), sizeof(float));
    return gbs_arena_status(&schema->arena);
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    GBS_TRY(gbs_restore_visible(model, stored));
    if (json_array_size(stored->layers) > model->graph.group_count)
        GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    if (model->schema.context.count > stored->numbers ||
        gbs_trend_size(gbs_trend_shape_of(&model->schema)) > stored->numbers)
        return gbs_senseless("its context");
    GBS_TRY(alloc_trend(&model->schema));
    GBS_TRY(gbs_graph_add_given(&model->graph, model->schema.context.count));
    return gbs_machine_connect(&model->graph, (gbs_laterals){0});
}

static gbs_status copy(gbs_model *to, const gbs_model *from)
{
    GBS_TRY(alloc_trend(&to->schema));
    memcpy(to->schema.context.scales, from->schema.context.scales,
           to->schema.context.history * sizeof(float));
    memcpy(to->schema.context.trend, from->schema.context.trend,
           gbs_trend_size(gbs_trend_shape_of(&to->schema)) * sizeof(float));
    return GBS_OK;
}

static gbs_status tensors(gbs_model *model, gbs_tensor_visitor visitor)
{
    const gbs_trend_shape shape = gbs_trend_shape_of(&model->schema);
    const gbs_context_layout *layout = &model->schema.context;
    float *trend = layout->trend;

    if (layout->history > 0)
        GBS_TRY(gbs_visit_floats(visitor, "lag_scales", layout->scales, layout->history));
    if (shape.units > 0)
        GBS_TRY(gbs_visit_floats(visitor, "trend", trend, gbs_trend_size(shape)));

    bool is_sound = gbs_cpu()->all_within(trend, gbs_trend_size(shape), FLT_MAX);

    for (size_t lag = 0; lag < layout->history; lag++)
        is_sound &= isfinite(layout->scales[lag]);
    for (size_t i = 1; i <= shape.levels * shape.units; i++)
        is_sound &= trend[i * shape.stride - GBS_BLOCK + GBS_TREND_DEVIATION] > 0;
    return is_sound ? GBS_OK : gbs_archive_damaged(visitor.archive, "its context" GBS_SENSELESS);
}

/* ---- Training -------------------------------------------------------------------------------- */

static double default_l2(const gbs_graph *graph, double rows)
{
    const double features = (double)gbs_graph_slots(graph, graph->given);
    const double columns = (double)gbs_graph_slots(graph, graph->visible);

    return (fmin(TIGHTEST_PRIOR, LOOSEST_PRIOR + PRIOR_A_FEATURE * features) +
            PRIOR_A_COLUMN_A_ROW * (columns + sqrt(features)) / rows) /
           rows;
}

static gbs_status settle(gbs_trainer *trainer, size_t updates, gbs_stage_setup *setup)
{
    const gbs_graph *graph = &trainer->model->graph;
    const gbs_dataset *dataset = &trainer->dataset;
    gbs_train_config *config = &trainer->config;
    const double rows = (double)gbs_dataset_max_rows(dataset);
    const double cost = gbs_update_cost(graph, rows * (double)(config->steps + 2)) +
                        rows * CONTEXT_COST * (double)graph->size;

    if (config->method != GBS_METHOD_AUTO && config->method != GBS_METHOD_CD)
        return GBS_FAIL(GBS_ERROR_USAGE, "--method: a conditional model is trained by cd, whose "
                                         "chains have the rows' own contexts; drop the flag");
    config->method = GBS_METHOD_CD;
    config->epochs = (int64_t)gbs_count_or(
        config->epochs,
        gbs_min(MAX_EPOCHS,
                (size_t)gbs_epochs_for(
                    fmax(FEWEST_UPDATES, fmin((double)updates, GBS_RUN_BUDGET / cost)), dataset)));
    config->optimizer.l2 =
        gbs_number_or(config->optimizer.l2, default_l2(graph, dataset->effective_rows));
    if (config->optimizer.rule != GBS_OPTIMIZER_SGD)
        config->optimizer.learning_rate = gbs_number_or(config->optimizer.learning_rate, RATE);
    *setup = (gbs_stage_setup){&gbs_cd.learner, &gbs_conditional_metric};
    return gbs_resolve_config(&trainer->ctx, config, graph, dataset, false);
}

/* With no hidden units, one sweep is an exact draw. */
static gbs_status build_regression(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;

    config->model.hidden = (gbs_sizes){1};
    config->steps = 1;
    config->epochs = config->pretrain_epochs;
    config->optimizer.sparsity = 0;
    config->method = GBS_METHOD_AUTO;
    GBS_TRY(gbs_machine_build(trainer->model, &config->model, (gbs_laterals){0}));
    return settle(trainer, REGRESSION_UPDATES, setup);
}

static gbs_status build_machine(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    const gbs_model *regression = NULL;

    GBS_TRY(gbs_trainer_pretrained(trainer, &regression));
    GBS_TRY(gbs_machine_build(trainer->model, &trainer->config.model, (gbs_laterals){0}));
    trainer->config.steps = (int64_t)gbs_count_or(trainer->config.steps, USUAL_SWEEPS);
    trainer->config.method = trainer->asked.method;
    return settle(trainer, USUAL_UPDATES, setup);
}

/* The context's weights to the columns are the regression's to find. */
static float first_deviation(const gbs_graph *graph, const gbs_coupling *coupling)
{
    if (!gbs_is_given_coupling(graph, coupling))
        return gbs_scaled_deviation(graph, coupling, FIRST_WEIGHT);
    return graph->groups[coupling->upper].layer > 0
               ? (float)(1 / sqrt((double)coupling->ends[0].width))
               : 0;
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    GBS_TRY(gbs_fit_base(scratch, graph, &trainer->dataset, false));
    gbs_start_parameters(graph, &trainer->ctx, &trainer->config.optimizer,
                         (gbs_first_weights){.rule = first_deviation});
    return GBS_OK;
}

/* The visible groups come first in both graphs, and so do their parameters. */
static void inherit(const gbs_graph *graph, const gbs_model *pretrained)
{
    const gbs_graph *regression = &pretrained->graph;

    memcpy(graph->parameters, regression->parameters,
           regression->groups[gbs_given_group(regression)].offset * sizeof(float));
    for (const gbs_coupling *from = regression->couplings;
         from < regression->couplings + regression->coupling_count; from++)
        memcpy(gbs_graph_coupling(graph, gbs_given_group(graph), from->upper)->weights,
               from->weights, from->size * sizeof(float));
    gbs_graph_refresh(graph);
}

/* The context says much of what hidden units otherwise would. */
static gbs_status usual_size(const gbs_trainer *trainer, size_t *size)
{
    GBS_TRY(gbs_size_like_visible(trainer, size));
    *size = gbs_max(GBS_USUAL_HIDDEN, gbs_padded(*size / 2));
    return GBS_OK;
}

static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage regression = {build_regression, start};
    static const gbs_stage machine = {build_machine, start, inherit};
    gbs_schema *schema = &trainer->model->schema;
    gbs_arena scratch = {0};

    if (trainer->reading.given.count == 0 && trainer->reading.history == 0 &&
        trainer->reading.by == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a conditional model needs a context; add --given COLUMNS or --history N");
    GBS_TRY(gbs_follow_plan(trainer, data, &(gbs_plan){&regression, .usual_size = usual_size}));
    gbs_add_stage(trainer, &machine);
    GBS_TRY(alloc_trend(schema));

    gbs_status status = gbs_fit_lag_scales(&scratch, schema, &trainer->dataset.train);

    if (status == GBS_OK)
        status = gbs_fit_trend(&scratch, schema, &trainer->dataset.train);
    gbs_arena_release(&scratch);
    return status;
}

const gbs_model_type gbs_conditional_type = {
    "conditional",
    GBS_ON_COLUMNS | GBS_ON_HIDDEN_KINDS | GBS_ON_METHOD | GBS_ON_CONTEXT | GBS_ON_PRETRAINING,
    .has_likelihood = true,
    .is_given_rows = true,
    .is_special = true,
    .no_chains = "a conditional model has another distribution for each context",
    .refusal = "a conditional model has another distribution for each context; use eval, score, "
               "transform, sample or impute",
    .restore = restore,
    .copy = copy,
    .tensors = tensors,
    .plan = plan,
    .hidden_means = gbs_machine_means,
    .evaluate = gbs_evaluate_given,
    .score = gbs_score_given,
    .transform = gbs_transform_rows,
    .sample = gbs_sample_given_rows,
    .impute = gbs_fill_given,
    .page = &gbs_conditional_page,
};
