/* docs/evaluation.md states the rules. */
#include "sample/samplers/confirm.h"

#include "sample/annealing/anneal.h"
#include "sample/annealing/chains.h"

enum {
    MIN_CHAINS = 128,
    MIN_STEPS = 64,
    STEPS_A_STEP = 2,    /* of the chains, for each of the annealing */
    FALLING_SWEEPS = 32, /* enough to reach the bottom of a well */
    MIN_STRAYS = 3
};

/* An unbiased estimate of Z is too large by this many nats less than once in a hundred times. */
#define MARKOV_MARGIN 5.0

/* Two means differ if they are this many deviations, and standard errors, apart. */
#define MIN_EFFECT 0.2
#define MIN_ERRORS 5.0

/* The annealed weight that may lie a deviation or more beyond all that the chains have been to. */
#define MAX_STRAY_WEIGHT 0.02

/* ---- Wells ----------------------------------------------------------------------------------- */

/* A density is no probability, so a side with continuous units gives no such bound. */
static double heaviest_state(const gbs_batch *chains, gbs_set side, double *log_weights)
{
    double heaviest = -INFINITY;

    gbs_batch_log_weights(chains, side, gbs_untempered(chains->graph), log_weights);
    for (size_t group = 0; gbs_next_in(side, &group); group++)
        if (gbs_is_continuous(chains->graph->groups[group].units.kind))
            return heaviest;
    for (size_t chain = 0; chain < chains->rows; chain++)
        heaviest = fmax(heaviest, log_weights[chain]);
    return heaviest;
}

/* One state leaves out the breadth of its well. A draw of the marginalized side, weighed against
 * its chance, takes that in: it is an importance sample of Z. */
static double weigh_wells(const gbs_batch *chains, gbs_rng_key rng, double *log_weights,
                          double *log_probs)
{
    const gbs_graph *graph = chains->graph;

    gbs_batch_sample(chains, graph->marginalized, gbs_untempered(graph), rng);
    gbs_batch_compute_inputs(chains, graph->marginalized);
    for (size_t group = 0; gbs_next_in(graph->marginalized, &group); group++)
        gbs_batch_add_log_conditional(chains, group, group, log_probs);

    const double heaviest = heaviest_state(chains, graph->marginalized, log_weights);

    for (size_t chain = 0; chain < chains->rows; chain++)
        log_weights[chain] -= log_probs[chain];
    return fmax(heaviest, gbs_log_mean_weight(log_weights, chains->rows).value - MARKOV_MARGIN);
}

gbs_status gbs_min_log_z(gbs_arena *arena, const gbs_batch *chains, uint64_t seed, double *log_z)
{
    const gbs_graph *graph = chains->graph;
    float *zeros = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *zeros);
    double *scratch = gbs_arena_alloc(arena, chains->rows, 2 * sizeof *scratch);
    gbs_rng_key rng = {seed, GBS_FOR_PROBES};

    GBS_TRY(gbs_arena_status(arena));
    gbs_disperse_chains(chains, gbs_untempered(graph), zeros, rng);
    rng.tick++;
    gbs_sweep(chains, gbs_untempered(graph), rng, (gbs_range){0, FALLING_SWEEPS});
    rng.tick += FALLING_SWEEPS;

    *log_z = heaviest_state(chains, graph->retained, scratch);
    if (!graph->lateral)
        *log_z = fmax(*log_z, weigh_wells(chains, rng, scratch, scratch + chains->rows));
    return GBS_OK;
}

/* ---- Annealed weights ------------------------------------------------------------------------ */

static bool agrees(const double *annealed, const double *weights, size_t count, gbs_reach chains)
{
    const gbs_estimate mean = gbs_mean_of(annealed, weights, count);
    const double deviation = sqrt(chains.variance);
    const double spread = fmax(deviation, mean.error * sqrt(fmax(1, mean.effective - 1)));
    const double gap = fabs(mean.value - chains.mean);
    double stray_weight = 0;
    size_t strays = 0;

    for (size_t i = 0; i < count; i++) {
        if (annealed[i] < chains.least - deviation || annealed[i] > chains.most + deviation) {
            stray_weight += weights[i];
            strays++;
        }
    }
    return (gap <= MIN_EFFECT * spread ||
            gap <= MIN_ERRORS * spread * sqrt(1 / mean.effective + 1 / chains.count)) &&
           (strays < MIN_STRAYS || stray_weight <= MAX_STRAY_WEIGHT);
}

static gbs_status confirm(gbs_arena *arena, const gbs_trace *trace, size_t snapshots,
                          const gbs_batch *clamps, size_t steps, const gbs_context *ctx,
                          bool *confirmed)
{
    const gbs_graph *graph = clamps->graph;
    const size_t count = gbs_max(MIN_CHAINS, trace->chains);
    const gbs_trace ends = gbs_trace_alloc(arena, graph, count);
    gbs_batch chains = gbs_batch_alloc(arena, graph, count, false);
    double *weights = gbs_arena_alloc(arena, count, sizeof *weights);
    gbs_rng_key rng = {(uint64_t)ctx->seed, GBS_FOR_EVALUATION};
    double least = -INFINITY;

    GBS_TRY(gbs_arena_status(arena));
    gbs_batch_repeat(&chains, clamps, 0);
    const double start = gbs_start_annealing(&chains, rng);

    rng.tick++;
    GBS_TRY(gbs_anneal_all(arena, &chains, (gbs_path){gbs_max(MIN_STEPS, steps / STEPS_A_STEP)},
                           rng, "checking", ctx, weights));
    gbs_trace_record(&ends, 0, &chains, 0);
    const gbs_estimate log_ratio = gbs_log_mean_weight(weights, count);

    for (size_t chain = 0; chain < count; chain++)
        weights[chain] = exp(weights[chain] - log_ratio.value) / (double)count;

    /* Chains that start from a mixture are not dispersed, so others look beyond it. */
    if (graph->mixture != NULL)
        GBS_TRY(gbs_min_log_z(arena, &chains, rng.seed, &least));
    *confirmed = least <= start + log_ratio.value + 1;
    for (size_t quantity = 0; quantity < trace->quantities; quantity++)
        *confirmed &= agrees(gbs_trace_series(&ends, 0, quantity), weights, count,
                             gbs_trace_reach(trace, quantity, snapshots));
    return GBS_OK;
}

gbs_status gbs_confirm(const gbs_trace *trace, size_t snapshots, const gbs_batch *clamps,
                       size_t steps, const gbs_context *ctx, bool *confirmed)
{
    gbs_arena arena = {0};
    const gbs_status status = confirm(&arena, trace, snapshots, clamps, steps, ctx, confirmed);

    gbs_arena_release(&arena);
    return status;
}
