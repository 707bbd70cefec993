/* Removes noise. A noisy cell is evidence on its unit, which adds to that unit's own parameters. So
 * each row has a model of its own, whose distribution is that of the clean row given the noisy. */
#include <math.h>
#include <string.h>

#include "models/machine/machine.h"
#include "models/shared/settings.h"
#include "sample/annealing/infer.h"

enum {
    CHAINS = 8 /* the evidence leaves few explanations to tell apart */
};

/* Noise below a ten-thousandth of a deviation is lost in the rounding of floats. */
#define MAX_PRECISION 1e8

/* One thread's view of the graph, with unit parameters of its own and the weights shared. */
typedef struct posterior {
    gbs_graph graph;
    gbs_batch row;
    size_t changed;
    float *downward; /* in a belief network, the unit parameters of the way down; else NULL */
} posterior;

typedef struct denoising {
    const gbs_context *ctx;
    const gbs_job_config *config;
    const gbs_model *model;
    gbs_arena *arena;
    const gbs_source *source;
    double *noise; /* of each column */
    gbs_rewrite rewrite;
    posterior *posteriors;
    gbs_inference *inferences;
} denoising;

static double log_odds_kept(double noise)
{
    return log1p(-noise) - log(noise);
}

/* A label was kept, or changed to any other with equal chance. A number had a Gaussian added. */
static void add_evidence(const gbs_units *units, const gbs_column *column, double noise,
                         double seen)
{
    const gbs_kind *kind = column->kind;
    float *params = units->params + units->first_slot[column->unit];

    if (kind->form == GBS_INDICES) {
        params[(size_t)seen] += (float)(log_odds_kept(noise) + log(column->levels - 1.0));
    } else if (kind->levels == 2) {
        const double side = 2 * (seen - kind->lowest) / kind->spacing - 1;

        params[0] += (float)(side * log_odds_kept(noise) / kind->spacing);
    } else {
        const double precision = fmin(MAX_PRECISION, pow(column->scale / noise, 2));

        params[0] += (float)(precision * seen);
        for (size_t k = 1; k < kind->param_count; k++)
            if (kind->params[k].is_log)
                params[k * units->stride] =
                    (float)log(exp((double)params[k * units->stride]) + precision);
    }
}

/* Leaves the row's trusted cells clamped, and turns its noisy ones into evidence. */
static void condition(const denoising *job, posterior *given, const gbs_chunk *chunk, size_t row)
{
    const gbs_schema *schema = &job->model->schema;
    const gbs_graph *prior = gbs_stack_level(&job->model->graph, 0);
    const gbs_graph *graph = &given->graph;

    memcpy(graph->parameters, prior->parameters, prior->unit_params_size * sizeof(float));
    memcpy(graph->base, prior->base, prior->unit_params_size * sizeof(float));
    if (given->downward != NULL)
        memcpy(given->downward, gbs_stack_decoder(&job->model->graph, 0)->parameters,
               prior->unit_params_size * sizeof(float));
    gbs_batch_repeat(&given->row, chunk->batch, row);
    given->row.clamps = true;

    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];
        const gbs_state *state = &given->row.groups[column->group];

        if (column->kind == NULL)
            continue;

        const bool seen = gbs_batch_sees(chunk->batch, row, column);
        const double value =
            gbs_units_get(&schema->groups[column->group], state->values, 0, column->unit);
        float *const sets[] = {graph->parameters, graph->base, given->downward};

        gbs_set_bit(gbs_bits_of(state->clamped, 0), column->unit, seen && job->noise[i] == 0);
        for (size_t k = 0; seen && job->noise[i] > 0 && k < GBS_COUNT_OF(sets) && sets[k] != NULL;
             k++) {
            const gbs_units units = gbs_graph_units(graph, column->group, sets[k]);

            add_evidence(&units, column, job->noise[i], value);
        }
    }
}

static void denoise_chunk(void *context, const gbs_chunk *chunk)
{
    const denoising *job = context;
    const gbs_schema *schema = &job->model->schema;
    posterior *given = &job->posteriors[chunk->worker];
    gbs_inference *scratch = &job->inferences[chunk->worker];

    for (size_t row = 0; row < chunk->batch->rows; row++) {
        float *values = gbs_rewrite_row(&job->rewrite, 0, chunk->first + row);

        condition(job, given, chunk, row);
        gbs_infer(scratch, &given->row, 0, gbs_chunk_rng_key(chunk, row));
        gbs_infer_average(scratch, gbs_chunk_rng_key(chunk, row));

        for (size_t i = 0; i < schema->count; i++) {
            const gbs_column *column = &schema->columns[i];
            const gbs_state *state = &given->row.groups[column->group];

            if (column->kind == NULL || gbs_batch_sees(&given->row, 0, column))
                continue;
            values[i] = (float)gbs_infer_best(scratch, column->group, column->unit);
            given->changed += values[i] != gbs_units_get(&schema->groups[column->group],
                                                         state->values, 0, column->unit);
        }
    }
}

static gbs_status alloc_scratch(denoising *job)
{
    const gbs_job_config *config = job->config;
    const gbs_graph *graph = gbs_stack_level(&job->model->graph, 0);
    const size_t workers = gbs_thread_count(job->ctx);

    job->posteriors = gbs_arena_alloc(job->arena, workers, sizeof *job->posteriors);
    job->inferences = gbs_inference_alloc_under(
        job->arena, &job->model->graph, gbs_count_or(config->sampler.chains, CHAINS),
        gbs_count_or(config->sampler.steps, GBS_INFERENCE_STEPS), false, job->ctx);

    for (size_t worker = 0; worker < workers && !job->arena->failed; worker++) {
        posterior *given = &job->posteriors[worker];

        given->graph = *graph;
        given->graph.mixture = NULL; /* the evidence picks the cluster */
        given->graph.parameters =
            gbs_arena_alloc(job->arena, graph->unit_params_size, sizeof(float));
        given->graph.base = gbs_arena_alloc(job->arena, graph->unit_params_size, sizeof(float));
        given->row = gbs_batch_alloc(job->arena, &given->graph, 1, false);
        job->inferences[worker].chains.graph = &given->graph;
        if (job->inferences[worker].belief != NULL)
            job->inferences[worker].belief->noisy = given->downward =
                gbs_arena_alloc(job->arena, graph->unit_params_size, sizeof(float));
    }
    return gbs_arena_status(job->arena);
}

static gbs_status denoise(denoising *job, const gbs_table *data, gbs_table **clean, json_t *report)
{
    const gbs_row_map map = {gbs_stack_level(&job->model->graph, 0),
                             job->source,
                             "denoising",
                             denoise_chunk,
                             job,
                             NULL,
                             data->rows,
                             GBS_INFERENCE_ROWS};
    size_t changed = 0;

    job->rewrite = (gbs_rewrite){job->source, NULL, data->rows, 1, .are_means = true};
    GBS_TRY(gbs_rewrite_begin(&job->rewrite, job->arena));
    GBS_TRY(alloc_scratch(job));
    GBS_TRY(gbs_map_rows(&map, job->ctx));
    GBS_TRY(gbs_rewrite_table(&job->rewrite, job->ctx, clean));

    for (size_t worker = 0; worker < gbs_thread_count(job->ctx); worker++)
        changed += job->posteriors[worker].changed;
    return gbs_add_keys(report, json_pack("{s:I, s:I}", "rows", (json_int_t)data->rows, "changed",
                                          (json_int_t)changed));
}

gbs_status gbs_denoise_rows(gbs_job *job)
{
    denoising work = {job->ctx, job->config, job->model, &job->arena, &job->source};

    GBS_TRY(gbs_read_noise(job, &work.noise));
    GBS_TRY(gbs_job_open(job));
    return denoise(&work, job->data, &job->table, job->report);
}
