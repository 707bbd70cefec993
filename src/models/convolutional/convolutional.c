/* An RBM whose coupling is a bank of filters, and whose features are its pools. */
#include "models/convolutional/convolutional.h"

#include <string.h>

#include "couplings/convolution.h"
#include "data/schema/summary.h"
#include "graph/ties.h"
#include "model/structure.h"
#include "models/machine/machine.h"
#include "sample/annealing/infer.h"
#include "train/stages/start.h"

enum {
    PIXELS, /* the groups */
    POOLS
};

enum {
    USUAL_FILTERS = 64,
    LARGEST_USUAL_SIDE = 9,
    USUAL_POOLS = 5, /* along the picture's shorter side */
    LARGEST_USUAL_POOL = 8,
    USUAL_UPDATES = 600,
    FEWEST_UPDATES = 300,
    CHECKED_ROWS = 200
};

#define RATE 0.03
#define SPARSITY 0.005 /* the chance that a filter is on at one place */
#define MAX_SPARSITY 0.5
#define L2 0.0005
#define FIRST_WEIGHT 0.05F
#define MAX_BIT_VARIANCE 0.1 /* the mean of x (1 - x), which is 0.02 in MNIST */

static const gbs_filter_bank *bank_of(const gbs_model *model)
{
    return model->graph.couplings->layout;
}

static gbs_status build_graph(gbs_model *model, size_t filters, size_t side, size_t pool)
{
    const gbs_schema *schema = &model->schema;
    const gbs_picture picture = schema->picture;
    const gbs_filter_bank bank = {picture.height, picture.width, picture.channels,
                                  filters,        side,          pool};
    gbs_graph *graph = &model->graph;

    if (!gbs_inputs_are_picture(schema) || schema->group_count != 1 ||
        schema->groups->kind->form == GBS_INDICES)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a convolutional model needs pictures whose pixels are of one kind; give "
                        "--shape HEIGHTxWIDTH, and perhaps --visible binary or gaussian");
    if (side == 0 || side > gbs_min(bank.height, bank.width) || gbs_taps(&bank) > GBS_MAX_TAPS)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--filter: it must fit the pictures, and have at most %d weights over all "
                        "channels; give a smaller side",
                        GBS_MAX_TAPS);

    GBS_TRY(gbs_graph_add_units(graph, 1, &gbs_categorical,
                                gbs_times(filters, gbs_pool_count(&bank)), gbs_pool_levels(&bank)));
    graph->retained = graph->visible;
    graph->marginalized = graph->pooled = graph->hidden;
    GBS_TRY(gbs_graph_couple(graph, PIXELS, POOLS, &gbs_convolution, &bank));
    return gbs_graph_lay_out(graph);
}

static int describe(const gbs_model *model, json_t *structure)
{
    const gbs_filter_bank *bank = bank_of(model);

    return json_object_update_new(
        structure, json_pack("{s:I, s:I, s:I}", "filters", (json_int_t)bank->filters, "filter",
                             (json_int_t)bank->side, "pool", (json_int_t)bank->pool));
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const size_t filters =
        (size_t)json_integer_value(json_object_get(stored->structure, "filters"));
    const size_t side = (size_t)json_integer_value(json_object_get(stored->structure, "filter"));
    const size_t pool = (size_t)json_integer_value(json_object_get(stored->structure, "pool"));
    const gbs_picture *picture = &model->schema.picture;

    GBS_TRY(gbs_restore_visible(model, stored));
    if (filters == 0 || pool == 0 || gbs_times(pool, pool) >= GBS_MAX_CATEGORIES ||
        side > gbs_min(picture->height, picture->width) ||
        gbs_times(filters, (picture->height + 1 - side) * (picture->width + 1 - side)) >
            stored->numbers ||
        build_graph(model, filters, side, pool) != GBS_OK)
        return gbs_senseless("its bank of filters");
    return GBS_OK;
}

/* ---- Training -------------------------------------------------------------------------------- */

/* A filter has one bias at all its places, and a pool that is off has none. Pixels keep their own:
 * with one for all, the features classified digits worse. */
static gbs_status tie_biases(gbs_graph *graph, const gbs_filter_bank *bank)
{
    const gbs_group *pools = &graph->groups[POOLS];
    const size_t levels = gbs_pool_levels(bank);
    uint32_t *classes = NULL;

    GBS_TRY(gbs_graph_tie(graph, bank->filters, &classes));
    for (size_t slot = 0; slot < pools->units.width; slot++)
        classes[pools->offset + slot] =
            slot % levels == 0 ? GBS_AT_ZERO
                               : (uint32_t)(GBS_FIRST_TIE + slot / levels % bank->filters);
    return GBS_OK;
}

static size_t plan_checks(gbs_eval_set *eval_set, double budget)
{
    (void)eval_set, (void)budget;
    return CHECKED_ROWS;
}

static void resolve_shape(gbs_model_config *config, gbs_picture picture)
{
    const size_t shorter = gbs_max(1, gbs_min(picture.height, picture.width));
    const size_t side = gbs_count_or(
        config->filter, gbs_min(shorter, gbs_min(LARGEST_USUAL_SIDE, gbs_max(3, shorter / 3))));

    config->filter = (int64_t)side;
    config->pool = (int64_t)gbs_count_or(
        config->pool,
        gbs_min(LARGEST_USUAL_POOL,
                gbs_max(2, gbs_div_ceil(shorter + 1 - gbs_min(side, shorter), USUAL_POOLS))));
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    static const gbs_metric metric = {
        "reconstruction_error",    NULL, "reconstruction error", NULL, -1, plan_checks,
        gbs_measure_reconstruction};
    gbs_model *model = trainer->model;
    gbs_train_config *config = &trainer->config;
    gbs_optimizer_config *optimizer = &config->optimizer;

    resolve_shape(&config->model, model->schema.picture);
    GBS_TRY(gbs_model_add_visible(model));
    GBS_TRY(build_graph(model, config->model.hidden.of[0], (size_t)config->model.filter,
                        (size_t)config->model.pool));
    GBS_TRY(tie_biases(&model->graph, bank_of(model)));
    if (config->method > GBS_METHOD_EXACT || config->method == GBS_METHOD_FPCD)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method: a convolutional model is trained by cd, pcd, pt "
                        "or exact; drop the flag");

    const double affordable = gbs_affordable_updates(
        &model->graph, &trainer->dataset, 3 * (double)gbs_dataset_max_rows(&trainer->dataset));

    config->method = config->method == GBS_METHOD_AUTO ? GBS_METHOD_CD : config->method;
    config->jumps = GBS_JUMPS_OFF;
    if (config->method != GBS_METHOD_EXACT)
        config->steps = (int64_t)gbs_count_or(config->steps, 1);
    config->epochs = (int64_t)gbs_count_or(
        config->epochs,
        (size_t)gbs_epochs_for(fmax(FEWEST_UPDATES, fmin(USUAL_UPDATES, affordable)),
                               &trainer->dataset));
    if (optimizer->sparsity == 0)
        optimizer->sparsity =
            fmin(MAX_SPARSITY, SPARSITY * (double)(config->model.pool * config->model.pool));
    if (optimizer->rule != GBS_OPTIMIZER_SGD)
        optimizer->learning_rate = gbs_number_or(optimizer->learning_rate, RATE);
    optimizer->l2 = gbs_number_or(optimizer->l2, L2);
    GBS_TRY(gbs_resolve_config(&trainer->ctx, config, &model->graph, &trainer->dataset, false));
    *setup = (gbs_stage_setup){
        gbs_learner_of(&trainer->ctx, &model->graph, config, &trainer->dataset), &metric};
    return GBS_OK;
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;
    const gbs_units pools = gbs_graph_units(graph, POOLS, graph->base);
    const double on = trainer->config.optimizer.sparsity;

    GBS_TRY(gbs_fit_base(scratch, graph, &trainer->dataset, false));
    for (size_t slot = 0; slot < pools.width; slot++)
        if (slot % pools.levels[0] != 0)
            pools.params[slot] = (float)log(on / (1 - on) / (pools.levels[0] - 1));
    gbs_start_parameters(graph, &trainer->ctx, &(gbs_optimizer_config){0},
                         (gbs_first_weights){FIRST_WEIGHT});
    return GBS_OK;
}

/* Bits that are drawn from mid-greys are mostly noise, and filters would learn nothing else. */
static gbs_status choose_pixels(gbs_arena *arena, const gbs_table *data, gbs_data_config *reading)
{
    if ((reading->visible != NULL && strcmp(reading->visible, "auto") != 0) ||
        reading->binarize != GBS_BINARIZE_SAMPLE)
        return GBS_OK;

    const gbs_summary *summaries = gbs_summarise(arena, data);
    const double white = data->divisor * reading->scale;
    double variance = 0;

    GBS_TRY(gbs_arena_status(arena));
    for (const gbs_summary *its = summaries; its < summaries + data->columns; its++)
        if (its->present > 0 && its->low >= 0 && its->high <= white)
            variance += (its->mean * (white - its->mean) - its->squares / (double)its->present) /
                        (white * white);
    if (variance > MAX_BIT_VARIANCE * (double)data->columns)
        reading->visible = gbs_gaussian.name;
    return GBS_OK;
}

/* Held-out rows could only choose by reconstruction, which favours features that are not sparse. */
static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};

    GBS_TRY(choose_pixels(&trainer->arena, data, &trainer->reading));
    trainer->asked.valid_fraction = gbs_number_or(trainer->asked.valid_fraction, 0);
    return gbs_follow_plan(trainer, data, &(gbs_plan){&stage, .hidden = USUAL_FILTERS});
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

typedef struct pooling {
    gbs_inference *inferences;
    float *features;
} pooling;

static void pool_chunk(void *context, const gbs_chunk *chunk)
{
    const pooling *job = context;
    gbs_inference *scratch = &job->inferences[chunk->worker];
    const gbs_units *pools = &chunk->batch->graph->groups[POOLS].units;

    gbs_infer_hidden_means(scratch, chunk);
    for (size_t row = 0; row < chunk->batch->rows; row++) {
        const float *means = gbs_reals_of(scratch->codes[POOLS], row);
        float *features = job->features + (chunk->first + row) * pools->count;

        for (size_t unit = 0; unit < pools->count; unit++)
            features[unit] = 1 - means[pools->first_slot[unit]];
    }
}

static gbs_status find_features(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                                size_t layer, float *features)
{
    pooling job = {gbs_inference_for_means(arena, &map, ctx)};

    (void)layer;
    GBS_TRY(gbs_arena_status(arena));
    job.features = features;
    map.visit = pool_chunk;
    map.context = &job;
    return gbs_map_rows(&map, ctx);
}

static gbs_status draw_filters(const gbs_model *model, gbs_table **filters)
{
    const gbs_filter_bank *bank = bank_of(model);

    GBS_TRY(
        gbs_table_create("the filters", bank->filters, gbs_taps(bank), GBS_CELLS_FLOAT, filters));
    memcpy((*filters)->cells, model->graph.couplings->weights,
           model->graph.couplings->count * sizeof(float));
    (*filters)->single = true;
    (*filters)->picture = (gbs_picture){bank->side, bank->side, bank->channels};
    return GBS_OK;
}

const gbs_model_type gbs_convolutional_type = {
    "convolutional",
    GBS_ON_COLUMNS | GBS_ON_METHOD | GBS_ON_CHAINS | GBS_ON_FILTERS,
    .has_likelihood = true,
    .is_special = true,
    .no_chains = "a convolutional model is judged by its features",
    .refusal =
        "a convolutional model shares its weights; use transform, or export its filters as a .png",
    .describe = describe,
    .restore = restore,
    .plan = plan,
    .score_rows = gbs_score_rows,
    .reconstruction_errors = gbs_reconstruction_errors,
    .typicality = gbs_typicality,
    .cell_losses = gbs_map_conditionals,
    .hidden_means = find_features,
    .filters = draw_filters,
    .evaluate = gbs_evaluate_machine,
    .score = gbs_score_table,
    .transform = gbs_transform_rows,
    .sample = gbs_sample_rows,
    .diagnose = gbs_diagnose_mixing,
    .impute = gbs_impute_rows,
    .denoise = gbs_denoise_rows,
};
