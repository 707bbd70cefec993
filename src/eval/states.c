/* The walk over states, and the entropy: log Z plus the mean energy. */
#include "eval/states.h"

#include "base/report.h"
#include "base/run/ranks.h"
#include "sample/transitions/enumerate.h"

enum {
    ENTROPY_SAMPLES = 8192,
    FEWEST_SAMPLES = 256
};

#define MAX_STATES 0x1p22 /* past which samples are the quicker */
#define MIN_BUDGET 2e9

typedef struct listing {
    const gbs_states_walk *walk;
    gbs_enumeration plan;
    gbs_batch batch;
} listing;

static void visit_batches(void *context, gbs_range batches)
{
    const listing *job = context;
    const gbs_states_walk *walk = job->walk;
    double logs[GBS_ENUMERATION_ROWS];
    gbs_log_sum unused = gbs_empty_log_sum();

    for (size_t number = batches.first; number < batches.first + batches.count; number++) {
        gbs_enumerate(&job->plan, &job->batch, (gbs_range){number, 1}, &unused, logs);
        for (size_t row = 0; row < job->plan.rows; row++)
            walk->visit(walk->context, &job->batch, row, logs[row], exp(logs[row] - walk->log_z));
    }
}

static gbs_status visit_samples(gbs_arena *arena, const gbs_states_walk *walk,
                                const gbs_context *ctx, bool *mixed)
{
    const gbs_graph *graph = walk->graph;
    const gbs_sampler_config config = gbs_automatic_sampler();
    const gbs_batch clamps = gbs_batch_alloc(arena, graph, 1, false);
    gbs_samplers samplers;

    GBS_TRY(gbs_arena_status(arena));
    GBS_TRY(gbs_samplers_try(&samplers, arena, &clamps, walk->samples, walk->budget, ctx, &config));

    const gbs_batch *chains = &samplers.chosen->chains;
    double *logs = gbs_arena_alloc(arena, chains->rows, sizeof *logs);

    GBS_TRY(gbs_arena_status(arena));
    *mixed = samplers.chosen->mixed;
    for (size_t done = 0; done < walk->samples;) {
        if (done > 0)
            GBS_TRY(gbs_sampler_next(samplers.chosen));
        gbs_batch_compute_inputs(chains, graph->retained);
        gbs_batch_log_weights(chains, graph->retained, gbs_untempered(graph), logs);
        for (size_t row = 0; row < chains->rows && done < walk->samples; row++, done++)
            walk->visit(walk->context, chains, row, logs[row], 1 / (double)walk->samples);
    }
    return GBS_OK;
}

/* Each rank walks alone. */
gbs_status gbs_walk_states(gbs_arena *arena, const gbs_states_walk *walk, const gbs_context *ctx,
                           bool *mixed)
{
    const gbs_context alone = gbs_quiet(gbs_alone(*ctx));

    *mixed = true;
    if (walk->samples > 0)
        return visit_samples(arena, walk, &alone, mixed);

    listing job = {walk, gbs_plan_enumeration(walk->graph, NULL, 0),
                   gbs_batch_alloc(arena, walk->graph, GBS_ENUMERATION_ROWS, false)};

    GBS_TRY(gbs_arena_status(arena));
    return gbs_run_paced(&alone, (gbs_long_work){visit_batches, &job, job.plan.batches, "averaging",
                                                 "states", job.plan.rows,
                                                 job.plan.batches * job.plan.rows});
}

static void add_moments(void *context, const gbs_batch *batch, size_t row, double log_weight,
                        double chance)
{
    double *moments = context;

    (void)batch, (void)row;
    moments[0] += chance * log_weight;
    moments[1] += chance * log_weight * log_weight;
}

static gbs_status find_independent_entropy(gbs_arena *arena, gbs_letters letters, double *entropy)
{
    double *block = gbs_block_alloc(arena, &letters);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t unit = 0; unit < letters.units->count; unit++) {
        gbs_pair_frequencies(&letters, unit, unit, letters.levels, block);
        for (size_t level = 0; level < letters.levels; level++) {
            const double share = block[level * (letters.levels + 2)];

            *entropy -= share > 0 ? share * log(share) : 0;
        }
    }
    return GBS_OK;
}

/* Samples get about the work that annealing had. */
gbs_status gbs_report_entropy(gbs_arena *arena, const gbs_graph *graph, const gbs_letters *data,
                              const gbs_context *ctx, json_t *report)
{
    const double log_z = json_number_value(json_object_get(report, "log_z"));
    const double sweeps = 2 * json_number_value(json_object_get(report, "ais_steps")) *
                          json_number_value(json_object_get(report, "ais_chains"));
    const double budget = fmax(MIN_BUDGET, sweeps * gbs_graph_sweep_cost(graph));
    const double affordable = budget / (GBS_FIRST_STEPS * gbs_graph_sweep_cost(graph));
    const bool is_exact = sweeps == 0 && gbs_plan_enumeration(graph, NULL, 0).states <= MAX_STATES;
    double moments[2] = {0};
    const gbs_states_walk walk = {
        graph,   is_exact ? 0 : (size_t)fmax(FEWEST_SAMPLES, fmin(ENTROPY_SAMPLES, affordable)),
        log_z,   add_moments,
        moments, budget};
    double independent = 0;
    bool mixed = true;

    GBS_TRY(gbs_walk_states(arena, &walk, ctx, &mixed));
    GBS_TRY(find_independent_entropy(arena, *data, &independent));
    if (!mixed)
        gbs_notice(ctx, "there is no entropy to give, as the model's chains have not mixed");

    const double noise =
        is_exact ? 0 : sqrt(fmax(0, moments[1] - moments[0] * moments[0]) / (double)walk.samples);
    const double error = hypot(noise, json_number_value(json_object_get(report, "log_z_error")));

    return gbs_add_keys(report, json_pack("{s:o, s:o, s:f}", "entropy",
                                          gbs_json_number(mixed ? log_z - moments[0] : NAN),
                                          "entropy_error", gbs_json_number(mixed ? error : NAN),
                                          "independent_entropy", independent));
}
