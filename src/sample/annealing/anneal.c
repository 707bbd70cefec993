/* The start of the annealing path, and steps along it. */
#include "sample/annealing/anneal.h"

#include <string.h>

#include "sample/annealing/chains.h"

enum {
    COMPLETING_SWEEPS = 16
};

gbs_annealer gbs_annealer_alloc(gbs_arena *arena, const gbs_graph *graph, size_t rows)
{
    const size_t starts = graph->mixture != NULL ? graph->mixture->count : 1;
    gbs_annealer scratch = {
        gbs_arena_alloc(arena, graph->unit_params_size, starts * sizeof *scratch.params)};

    scratch.log_weights = gbs_arena_alloc(arena, rows, sizeof *scratch.log_weights);
    scratch.base_weights = gbs_arena_alloc(arena, rows, sizeof *scratch.base_weights);
    scratch.scores = gbs_arena_alloc(arena, rows, sizeof *scratch.scores);
    scratch.components = gbs_arena_alloc(arena, rows, sizeof *scratch.components);
    return scratch;
}

double gbs_start_log_z(const gbs_batch *chains)
{
    const gbs_mixture *mixture = chains->graph->mixture;

    return gbs_batch_base_log_z(chains, 0) +
           (mixture != NULL ? gbs_mixture_given(mixture, chains, NULL) : 0);
}

/* The components get their shares of the chains as evenly as can be. */
double gbs_start_annealing(const gbs_batch *chains, gbs_rng_key rng)
{
    const gbs_graph *graph = chains->graph;
    const double offset = gbs_row_uniform(rng, chains->first, 0);
    gbs_by_component shares;
    gbs_batch one;

    if (graph->mixture != NULL)
        gbs_mixture_given(graph->mixture, chains, &shares);
    else
        gbs_batch_sample(chains, graph->retained, gbs_independent(graph), rng);

    for (size_t row = 0; graph->mixture != NULL && row < chains->rows; row++) {
        const size_t z = gbs_pick_component(graph->mixture, shares.of,
                                            ((double)row + offset) / (double)chains->rows);

        gbs_batch_slice(&one, chains, (gbs_range){row, 1});
        gbs_batch_sample(&one, graph->retained | graph->marginalized,
                         gbs_component(graph->mixture, graph, z), rng);
    }
    gbs_batch_compute_inputs(chains, graph->retained);
    return gbs_start_log_z(chains);
}

static float beta_at(gbs_path path, size_t step)
{
    return (float)((double)(path.reversed ? path.length - step : step) / (double)path.length);
}

static void anneal_from_base(const gbs_batch *batch, gbs_path path, gbs_rng_key rng,
                             gbs_range steps, gbs_annealer scratch, double *log_ratios)
{
    const double sign = path.reversed ? -1 : 1;
    gbs_temperature temperature =
        gbs_temper(batch->graph, beta_at(path, steps.first), scratch.params);

    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        gbs_add_log_weights(batch, temperature, -sign, scratch.log_weights, log_ratios);
        temperature = gbs_temper(batch->graph, beta_at(path, step + 1), scratch.params);
        gbs_add_log_weights(batch, temperature, sign, scratch.log_weights, log_ratios);
        gbs_sweep(batch, temperature, rng, (gbs_range){step, 1});
    }
}

/* Moves the chains' weights from one beta to the next, and draws their components there. */
static void reweigh(const gbs_batch *batch, const float betas[2], double sign, gbs_rng_key rng,
                    gbs_annealer scratch, double *log_ratios)
{
    const gbs_graph *graph = batch->graph;
    const gbs_mixture *mixture = graph->mixture;
    const gbs_set all = graph->retained | graph->marginalized;
    bool is_tempered[GBS_MAX_COMPONENTS] = {0};

    gbs_mixture_scores(mixture, batch, all, scratch.scores);
    gbs_batch_state_weights(batch, all, gbs_untempered(graph), scratch.log_weights);
    gbs_batch_state_weights(batch, all, gbs_independent(graph), scratch.base_weights);
    for (size_t row = 0; row < batch->rows; row++) {
        const gbs_by_component *scores = &scratch.scores[row];
        gbs_by_component posterior;

        log_ratios[row] += sign * (((double)betas[1] - betas[0]) *
                                       (scratch.log_weights[row] - scratch.base_weights[row]) +
                                   gbs_mixture_posterior(mixture, &mixture->log_weights, scores,
                                                         1 - betas[1], &posterior) -
                                   gbs_mixture_posterior(mixture, &mixture->log_weights, scores,
                                                         1 - betas[0], NULL));

        const size_t z =
            gbs_pick_component(mixture, posterior.of, gbs_row_uniform(rng, batch->first + row, 0));
        if (!is_tempered[z])
            gbs_temper_from(graph, gbs_component(mixture, graph, z).params, betas[1],
                            scratch.params + z * graph->unit_params_size);
        is_tempered[z] = true;
        scratch.components[row] = (uint8_t)z;
    }
}

static void anneal_from_mixture(const gbs_batch *batch, gbs_path path, gbs_rng_key rng,
                                gbs_range steps, gbs_annealer scratch, double *log_ratios)
{
    const gbs_graph *graph = batch->graph;

    if (path.reversed && steps.first == 0)
        gbs_batch_sample(batch, graph->marginalized, gbs_untempered(graph),
                         (gbs_rng_key){rng.seed, GBS_FOR_MIXTURE});

    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        const float betas[] = {beta_at(path, step), beta_at(path, step + 1)};
        gbs_rng_key now = rng;

        now.tick += step;
        reweigh(batch, betas, path.reversed ? -1 : 1, now, scratch, log_ratios);
        gbs_sweep(batch, (gbs_temperature){betas[1], scratch.params, scratch.components}, rng,
                  (gbs_range){step, 1});
    }
}

void gbs_anneal(const gbs_batch *batch, gbs_path path, gbs_rng_key rng, gbs_range steps,
                gbs_annealer scratch, double *log_ratios)
{
    (batch->graph->mixture != NULL ? anneal_from_mixture : anneal_from_base)(
        batch, path, rng, steps, scratch, log_ratios);
}

typedef struct annealing {
    gbs_path path;
    gbs_rng_key rng;
    gbs_annealer *scratches;
    double *log_ratios;
} annealing;

static void advance(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                    size_t worker)
{
    const annealing *job = context;

    (void)first;
    gbs_anneal(slice, job->path, job->rng, steps, job->scratches[worker],
               job->log_ratios + slice->first);
}

gbs_status gbs_anneal_all(gbs_arena *arena, const gbs_batch *chains, gbs_path path, gbs_rng_key rng,
                          const char *task, const gbs_context *ctx, double *log_ratios)
{
    const size_t workers = gbs_thread_count(ctx);
    annealing job = {path, rng, gbs_arena_alloc(arena, workers, sizeof *job.scratches)};

    job.log_ratios = log_ratios;
    for (size_t worker = 0; worker < workers && !arena->failed; worker++)
        job.scratches[worker] = gbs_annealer_alloc(arena, chains->graph, chains->rows);
    GBS_TRY(gbs_arena_status(arena));

    gbs_batch batch = *chains;

    return gbs_run_chains(
        &(gbs_chain_run){&batch, advance, &job, {0, path.length}, task, .states = &batch}, ctx);
}

void gbs_complete_rows(gbs_batch *rows, gbs_rng_key rng)
{
    const gbs_graph *graph = rows->graph;

    rng.purpose = GBS_FOR_INFERENCE;
    for (gbs_range row = {0, 1}; rows->clamps && row.first < rows->rows; row.first++) {
        gbs_batch chain;

        gbs_batch_slice(&chain, rows, row);
        gbs_start_annealing(&chain, rng);
    }
    gbs_batch_compute_inputs(rows, graph->retained);
    rng.tick++;
    gbs_sweep(rows, gbs_untempered(graph), rng,
              (gbs_range){0, rows->clamps ? COMPLETING_SWEEPS : 0});
    rows->clamps = false;
}
