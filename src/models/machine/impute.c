/* Fills missing cells, with best guesses or with draws. */
#include <math.h>

#include "models/machine/machine.h"
#include "models/machine/shares.h"
#include "models/shared/settings.h"
#include "sample/annealing/infer.h"

/* Each row gets about this much work, a millisecond or two, within the bounds below. */
#define ROW_BUDGET 6e6

enum {
    MAX_CHAINS = 128,
    MIN_STACK_CHAINS = 4 /* of a belief network, whose moves are dear */
};

typedef struct imputing {
    const gbs_model *model;
    gbs_rewrite rewrite;
    gbs_inference *inferences;
    size_t copy; /* which this pass over the rows makes */
} imputing;

/* Writes the missing cells of one row: from chain `pick`, or the best guess if that is GBS_NOWHERE.
 */
static void note_missing(const gbs_schema *schema, const gbs_inference *scratch, size_t pick,
                         float *values)
{
    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];
        const gbs_state *state = &scratch->chains.groups[column->group];

        if (column->kind == NULL || gbs_batch_sees(&scratch->chains, 0, column))
            continue;
        values[i] =
            (float)(pick == GBS_NOWHERE ? gbs_infer_best(scratch, column->group, column->unit)
                                        : gbs_units_get(&schema->groups[column->group],
                                                        state->values, pick, column->unit));
    }
}

static void impute_chunk(void *context, const gbs_chunk *chunk)
{
    const imputing *job = context;
    gbs_inference *scratch = &job->inferences[chunk->worker];

    for (size_t row = 0; row < chunk->batch->rows; row++) {
        gbs_rng_key rng = gbs_chunk_rng_key(chunk, row);
        size_t pick = GBS_NOWHERE;

        /* Equal rows get equal guesses, but draws of their own. */
        if (!job->rewrite.are_means)
            rng.seed = gbs_subseed(chunk->seed, chunk->rows[row], job->copy);
        gbs_infer(scratch, chunk->batch, row, rng);
        gbs_infer_average(scratch, rng);
        if (!job->rewrite.are_means)
            pick = gbs_infer_pick(scratch, rng);
        note_missing(&job->model->schema, scratch, pick,
                     gbs_rewrite_row(&job->rewrite, job->copy, chunk->first + row));
    }
}

static size_t automatic_chains(const imputing *job, size_t steps)
{
    const gbs_graph *graph = &job->model->graph;
    const double sweeps = graph->mixture != NULL ? 4 + GBS_JUMP_SWEEPS : 2;
    const double affordable = ROW_BUDGET / (sweeps * (double)steps * gbs_graph_sweep_cost(graph));

    return gbs_max(gbs_sees_cells(graph) ? GBS_INFERENCE_CHAINS : MIN_STACK_CHAINS,
                   (size_t)fmin(affordable, MAX_CHAINS));
}

gbs_status gbs_impute_rows(gbs_job *job)
{
    const gbs_sampler_config *config = &job->config->sampler;
    const size_t steps = gbs_count_or(config->steps, GBS_INFERENCE_STEPS);
    imputing work = {job->model};

    GBS_TRY(gbs_open_missing(job, &work.rewrite));

    gbs_row_map map = {gbs_stack_level(&job->model->graph, 0),
                       &job->source,
                       "imputing",
                       impute_chunk,
                       &work,
                       work.rewrite.rows,
                       work.rewrite.count,
                       GBS_INFERENCE_ROWS,
                       .keeps_greys = true};

    if (map.count > 0 && job->source.has_greys && job->model->schema.picture.height == 0)
        gbs_warn(job->ctx,
                 "%s: the model takes fractions for shades of bits, so holes get 0 or 1; if they "
                 "are measurements, train with --visible gaussian",
                 job->data->origin);
    if (map.count > 0)
        GBS_TRY(gbs_vet_shares(job->model, job->ctx, config, &(bool){0}));

    work.inferences =
        gbs_inference_alloc_under(&job->arena, &job->model->graph,
                                  gbs_count_or(config->chains, automatic_chains(&work, steps)),
                                  steps, gbs_row_map_has_greys(&map), job->ctx);
    GBS_TRY(gbs_rewrite_begin(&work.rewrite, &job->arena));

    for (; work.copy < work.rewrite.copies; work.copy++) {
        map.before = work.copy * map.count;
        map.after = (work.rewrite.copies - 1 - work.copy) * map.count;
        GBS_TRY(gbs_map_rows(&map, job->ctx));
    }
    return gbs_finish_missing(job, &work.rewrite);
}
