/* The graph of a dictionary, its stage and its jobs. */
#include "models/sparse_coding/sparse_coding.h"

#include "couplings/dense.h"
#include "eval/rows/reconstruction.h"
#include "model/structure.h"
#include "models/shared/jobs.h"
#include "models/shared/plan.h"
#include "train/stages/start.h"

enum {
    USUAL_UPDATES = 2000,
    ATOMS_A_COLUMN = 2,
    MAX_USUAL_ATOMS = 256
};

#define RATE 0.1 /* over the root of the columns, which is the size of a weight */
#define TOLERANCE 1e-4F

static gbs_status connect(gbs_graph *graph)
{
    graph->retained = graph->visible;
    graph->marginalized = graph->hidden;
    graph->learnt = 0;
    GBS_TRY(gbs_graph_couple(graph, GBS_CELLS, GBS_CODE, &gbs_dense, NULL));
    return gbs_graph_lay_out(graph);
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const gbs_group *groups = model->graph.groups;

    GBS_TRY(gbs_restore_visible(model, stored));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    if (model->graph.group_count != 2 || groups[GBS_CELLS].units.kind != &gbs_gaussian ||
        groups[GBS_CODE].units.kind != &gbs_double_relu)
        return gbs_senseless("a layer");
    return connect(&model->graph);
}

static gbs_status check_whole(const gbs_source *source)
{
    return source->missing == 0
               ? GBS_OK
               : GBS_FAIL(GBS_ERROR_DATA,
                          "%s: sparse coding compares whole rows, and %zu cells are "
                          "missing; impute them first",
                          source->table->origin, source->missing);
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

/* Any of the answers may be NULL. */
typedef struct coding {
    gbs_dictionary dictionary;
    gbs_layer_means codes;
    double *errors, *squares, *actives;
} coding;

static void code_chunk(void *context, const gbs_chunk *chunk)
{
    const coding *job = context;
    const gbs_batch *batch = chunk->batch;
    const gbs_state *cells = &batch->groups[GBS_CELLS];
    const gbs_values codes = batch->groups[GBS_CODE].values;

    gbs_find_codes(&job->dictionary, batch, TOLERANCE);
    if (job->codes.means != NULL)
        gbs_write_means(&job->codes, chunk, (gbs_values[]){[GBS_CODE] = codes});
    if (job->errors != NULL) {
        gbs_batch_add_log_conditional(batch, GBS_CELLS, GBS_CELLS, job->errors + chunk->first);
        gbs_errors_from_logs(chunk, job->errors + chunk->first);
    }
    for (size_t row = 0; job->squares != NULL && row < batch->rows; row++) {
        for (size_t i = 0; i < cells->values.count; i++)
            job->squares[chunk->first + row] +=
                pow(gbs_reals_of(cells->values, row)[i] - gbs_reals_of(cells->input, row)[i], 2);
        for (size_t atom = 0; atom < codes.count; atom++)
            job->actives[chunk->first + row] += gbs_reals_of(codes, row)[atom] != 0;
    }
}

static gbs_status code_rows(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx, coding job)
{
    GBS_TRY(check_whole(map.source));
    job.dictionary = gbs_dictionary_alloc(arena, map.graph);
    GBS_TRY(gbs_arena_status(arena));
    gbs_dictionary_read(&job.dictionary);
    map.visit = code_chunk;
    map.context = &job;
    return gbs_map_rows(&map, ctx);
}

static gbs_status find_codes(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                             size_t layer, float *codes)
{
    coding job = {.codes.layer = layer};

    job.codes.means = codes;
    return code_rows(arena, map, ctx, job);
}

static gbs_status find_errors(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                              double **errors)
{
    *errors = gbs_arena_alloc(arena, map.count, sizeof **errors);
    return code_rows(arena, map, ctx, (coding){.errors = *errors});
}

static gbs_status evaluate(gbs_job *job)
{
    const size_t rows = job->data->rows;
    double *sums = gbs_arena_alloc(&job->arena, rows, 3 * sizeof *sums);

    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_job_open(job));
    GBS_TRY(code_rows(&job->arena, gbs_job_rows(job, "coding"), job->ctx,
                      (coding){.errors = sums, sums + rows, sums + 2 * rows}));
    return gbs_add_keys(
        job->report,
        json_pack("{s:I, s:o, s:o, s:o}", "rows", (json_int_t)rows, "reconstruction_error",
                  gbs_json_number(gbs_mean_of(sums, NULL, rows).value), "squared_error",
                  gbs_json_number(gbs_mean_of(sums + rows, NULL, rows).value), "active_units",
                  gbs_json_number(gbs_mean_of(sums + 2 * rows, NULL, rows).value)));
}

static gbs_status score(gbs_job *job)
{
    const gbs_job_config *config = job->config;

    if (config->quantity != GBS_QUANTITY_RECONSTRUCTION_ERROR || config->explain > 0 ||
        config->percentile)
        return gbs_refuse_job(job->model, "give that score");
    return gbs_score_table(job);
}

/* ---- Training -------------------------------------------------------------------------------- */

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    const gbs_schema *schema = &trainer->model->schema;
    gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;

    if (schema->group_count != 1 || schema->groups->kind != &gbs_gaussian)
        return GBS_FAIL(GBS_ERROR_USAGE, "sparse coding needs columns of numbers; set the others "
                                         "aside with --column NAME=ignore");
    GBS_TRY(check_whole(&trainer->dataset.source));
    GBS_TRY(gbs_model_add_visible(trainer->model));
    GBS_TRY(gbs_graph_add_units(graph, 1, &gbs_double_relu, config->model.hidden.of[0], 0));
    GBS_TRY(connect(graph));

    *setup = (gbs_stage_setup){&gbs_dictionary_learning.learner, &gbs_reconstruction_metric};
    config->epochs = (int64_t)gbs_count_or(
        config->epochs, (size_t)gbs_epochs_for(USUAL_UPDATES, &trainer->dataset));
    config->optimizer.l2 = gbs_number_or(config->optimizer.l2, 0);
    config->positive_phase = GBS_POSITIVE_MEANS;
    return gbs_choose_uncentred_optimizer(config, RATE / sqrt((double)schema->unit_count));
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    (void)scratch;
    gbs_start_parameters(graph, &trainer->ctx, &trainer->config.optimizer, (gbs_first_weights){1});
    for (size_t atom = 0; atom < graph->groups[GBS_CODE].units.count; atom++)
        gbs_code_gaps(graph)[atom] = (float)-trainer->config.optimizer.sparsity_cost;
    return GBS_OK;
}

static gbs_status usual_size(const gbs_trainer *trainer, size_t *size)
{
    *size = gbs_min(MAX_USUAL_ATOMS, ATOMS_A_COLUMN * trainer->model->schema.unit_count);
    return GBS_OK;
}

/* Held-out rows could only choose by reconstruction, which is half of the objective. */
static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};
    const char *visible = trainer->reading.visible;

    if (visible == NULL || strcmp(visible, "auto") == 0)
        trainer->reading.visible = gbs_gaussian.name;
    trainer->asked.valid_fraction = gbs_number_or(trainer->asked.valid_fraction, 0);
    return gbs_follow_plan(trainer, data, &(gbs_plan){&stage, .usual_size = usual_size});
}

const gbs_model_type gbs_sparse_coding_type = {
    "sparse-coding",
    GBS_ON_COLUMNS,
    .is_special = true,
    .has_arrays = true,
    .no_chains = "sparse coding finds one code for each row",
    .refusal = "sparse coding has codes, and no likelihood; use transform, eval, export, or score "
               "with --quantity reconstruction-error",
    .restore = restore,
    .plan = plan,
    .reconstruction_errors = find_errors,
    .hidden_means = find_codes,
    .evaluate = evaluate,
    .score = score,
    .transform = gbs_transform_rows,
};
