/* A belief network's levels, its stages and its jobs. */
#include "models/dbn/dbn.h"

#include "model/structure.h"
#include "sample/transitions/sweep.h"

enum {
    FILLING_SWEEPS = 8 /* over the missing cells at the bottom */
};

/* A short chain from the independent model draws the missing cells given the rest. */
static void fill_missing(const gbs_batch *row, gbs_rng_key rng)
{
    const gbs_graph *graph = row->graph;

    rng.purpose = GBS_FOR_INFERENCE;
    rng.tick *= 1 + FILLING_SWEEPS;
    gbs_start_chains(row, gbs_independent(graph), rng);
    rng.tick++;
    gbs_gibbs_sweeps(
        row, &(gbs_gibbs_config){gbs_untempered(graph), rng, .period = 1, .ends_stale = true},
        (gbs_range){0, FILLING_SWEEPS});
}

static void encode(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                   gbs_rng_key rng, const uint64_t *keys)
{
    gbs_batch one;

    for (size_t row = 0; batch->clamps && row < batch->rows; row++)
        if (gbs_row_has_missing(source, rows[row]))
            fill_missing(&one, gbs_loaded_row(&one, batch, row, rows, rng, keys));
    gbs_batch_compute_inputs(batch, batch->graph->retained);
}

static const gbs_encoder_ops encoder = {.encode = encode};

gbs_status gbs_dbn_next_level(gbs_graph *graph, bool untied)
{
    GBS_TRY(gbs_machine_connect(graph, (gbs_laterals){0}));
    GBS_TRY(gbs_stack_push(graph, &encoder));
    return untied ? gbs_untie(graph->encoder) : GBS_OK;
}

static gbs_status restore_level(gbs_graph *graph, const gbs_stored *stored)
{
    return gbs_dbn_next_level(graph, gbs_stored_flag(stored, "untied"));
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    GBS_TRY(gbs_restore_visible(model, stored));
    GBS_TRY(gbs_restore_hidden(model, stored, GBS_MAX_LAYERS, restore_level));
    return gbs_machine_connect(&model->graph, (gbs_laterals){0});
}

/* ---- Training -------------------------------------------------------------------------------- */

gbs_status gbs_build_dbn_level(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    GBS_TRY(gbs_add_level(trainer, &encoder));
    GBS_TRY(gbs_machine_connect(&trainer->model->graph, (gbs_laterals){0}));
    return gbs_settle_machine(trainer, setup, false);
}

static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage level = {gbs_build_dbn_level, gbs_start_machine};

    return gbs_follow_plan(
        trainer, data,
        &(gbs_plan){&level, &level, NULL, &gbs_continued_stage, gbs_usual_machine_size, true});
}

static gbs_status build_up_down(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_graph *graph = &trainer->model->graph;

    GBS_TRY(gbs_stack_copy(graph, &trainer->init->graph));
    graph->mixture = NULL; /* the layers that it maps are about to change */
    for (gbs_encoder *level = graph->encoder; level != NULL; level = level->graph.encoder)
        GBS_TRY(gbs_untie(level));

    trainer->config.method = GBS_METHOD_CD;
    *setup = (gbs_stage_setup){gbs_up_down, &gbs_likelihood_metric};
    return gbs_resolve_config(&trainer->ctx, &trainer->config, graph, &trainer->dataset, true);
}

static void inherit(const gbs_graph *graph, const gbs_model *pretrained)
{
    gbs_graph_assign(graph, &pretrained->graph);
}

static gbs_status plan_tuning(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage up_down = {build_up_down, gbs_start_machine, inherit};

    return gbs_plan_tuning(trainer, data, &up_down);
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

/* The first level is a machine over the same columns. */
static gbs_status reconstruct(gbs_job *job)
{
    const gbs_model *stack = job->model;
    gbs_model bottom = *stack;

    if (!gbs_sees_cells(&stack->graph))
        gbs_notice(job->ctx, "the first layer of the dbn answers on its own");
    bottom.graph = *gbs_stack_level(&stack->graph, 0);
    job->model = &bottom;

    const gbs_status status = gbs_score_table(job);
    job->model = stack;
    return status;
}

static gbs_status score(gbs_job *job)
{
    const gbs_job_config *config = job->config;

    if (gbs_has_row_energy(job->model))
        return gbs_score_table(job);
    if (config->quantity == GBS_QUANTITY_PSEUDO_LIKELIHOOD)
        return gbs_refuse_job(job->model, "give a pseudo-likelihood");
    if (config->explain > 0 || config->percentile)
        return gbs_refuse_job(job->model,
                              config->explain > 0 ? "--explain rows" : "give a --percentile");
    return config->quantity == GBS_QUANTITY_RECONSTRUCTION_ERROR ? reconstruct(job)
                                                                 : gbs_score_table(job);
}

static gbs_status mutations(gbs_job *job)
{
    return gbs_has_row_energy(job->model) ? gbs_list_mutations(job)
                                          : gbs_refuse_job(job->model, "score mutations");
}

const gbs_model_type gbs_dbn_type = {
    "dbn",
    GBS_MACHINE_TOPICS,
    .refusal = "the layers of a dbn share no energy; use an rbm, bm or dbm",
    .restore = restore,
    .plan = plan,
    .plan_tuning = plan_tuning,
    .score_rows = gbs_bound_stack,
    .score = score,
    .impute = gbs_impute_rows,
    .denoise = gbs_denoise_rows,
    .mutations = mutations,
    GBS_ANY_MACHINE};
