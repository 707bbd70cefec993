/* Runs one sampler, and decides for how long. docs/evaluation.md states the rules. */
#include "sample/samplers/sampler.h"

#include <float.h>

#include "sample/annealing/chains.h"
#include "sample/samplers/confirm.h"

enum {
    MIN_CHAINS = 32, /* enough to judge by, however few rows are wanted */
    BLOCK_CHAINS = 256,
    MAX_STEPS = 1 << 17,
    THINNING = 4 /* a ladder gives a further row each time it has run this part of its length */
};

/* The share of a ladder's snapshots that may show a state left over from the start. */
#define MAX_STALE 0.02

void gbs_choose_scan(gbs_graph *graph, const gbs_context *ctx, const gbs_sampler_config *config)
{
    graph->random_scan = config->scan == GBS_SCAN_RANDOM;
    if (graph->random_scan && !graph->lateral)
        gbs_warn(ctx, "--scan has no effect: this model's layers are each drawn at once");
}

static size_t snapshot_count(const gbs_sampler *sampler)
{
    return gbs_min(GBS_SNAPSHOTS, sampler->steps / 2);
}

typedef struct running {
    const gbs_sampler *sampler;
    gbs_rng_key rng;
} running;

static void start(void *context, gbs_range rows, size_t worker)
{
    const running *job = context;
    const gbs_sampler *sampler = job->sampler;
    gbs_batch slice;

    gbs_batch_slice(&slice, &sampler->chains, rows);
    if (sampler->transition->start != NULL)
        sampler->transition->start(sampler, &(gbs_move){&slice, rows.first, 0, worker, job->rng});
    else
        gbs_disperse_chains(&slice, gbs_untempered(slice.graph), sampler->broad, job->rng);
}

/* Snapshots are evenly spread over the second half of the run, the last at its end. */
static void advance(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                    size_t worker)
{
    const running *job = context;
    const gbs_sampler *sampler = job->sampler;
    const gbs_transition *transition = sampler->transition;
    const size_t snapshots = sampler->judging ? snapshot_count(sampler) : 0;

    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        const size_t left = sampler->steps - 1 - step;
        gbs_move move = {slice, first, step, worker, job->rng};

        move.rng.tick++;
        if (!transition->is_exact)
            transition->move(sampler, &move);

        if (snapshots == 0 || left % sampler->spacing != 0 || left / sampler->spacing >= snapshots)
            continue;
        gbs_trace_record(&sampler->trace, snapshots - 1 - left / sampler->spacing, slice, first);
        for (size_t row = first; transition->is_stale != NULL && row < first + slice->rows; row++)
            sampler->stale[row] += transition->is_stale(sampler, row);
    }
}

gbs_status gbs_sampler_run(const gbs_sampler *sampler, gbs_range steps, size_t block,
                           const char *task)
{
    const gbs_context *ctx = sampler->ctx;
    running job = {sampler, {gbs_subseed((uint64_t)ctx->seed, block, 0), GBS_FOR_SAMPLING}};
    gbs_chain_run chains = {
        &sampler->chains,         advance, &job, steps, task, sampler->chains.rows * steps.first,
        .states = sampler->states};

    if (steps.first == 0)
        gbs_for_slices(sampler->chains.graph, sampler->chains.rows, sampler->copies, start, &job);
    if (sampler->first_row > 0) {
        chains.sweeps_before = sampler->first_row * steps.count;
        chains.sweeps_in_all = sampler->count * steps.count;
    }
    return gbs_run_chains(&chains, ctx);
}

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_transition *transition = sampler->transition;
    const gbs_graph *graph = clamps->graph;
    const size_t block = gbs_count_or(sampler->config->chains,
                                      transition->block > 0 ? transition->block : BLOCK_CHAINS);
    const size_t rows = gbs_max(gbs_min(sampler->count, block), MIN_CHAINS);

    sampler->chains = gbs_batch_alloc(arena, graph, rows, false);
    sampler->broad = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *sampler->broad);
    sampler->stale = gbs_arena_alloc(arena, rows, sizeof *sampler->stale);
    sampler->trace = gbs_trace_alloc(arena, graph, rows);
    GBS_TRY(gbs_arena_status(arena));

    gbs_batch_repeat(&sampler->chains, clamps, 0);
    sampler->subject = transition->subject;
    sampler->copies = sampler->sweeps = 1;
    return transition->begin(sampler, arena, clamps);
}

static void judge(gbs_sampler *sampler)
{
    const size_t rows = sampler->chains.rows;
    const size_t snapshots = snapshot_count(sampler);
    size_t stale = 0;

    sampler->acceptance = 0;
    for (size_t row = 0; row < rows; row++) {
        stale += sampler->stale[row];
        sampler->stale[row] = 0;
        if (sampler->accepted != NULL)
            sampler->acceptance += sampler->accepted[row] / (double)(rows * sampler->steps);
    }
    sampler->r_hat = gbs_trace_r_hat(&sampler->trace, snapshots);
    sampler->autocorrelation_time =
        gbs_trace_memory(&sampler->trace, snapshots) * (double)sampler->spacing;
    sampler->mixed = false;
    sampler->agree =
        sampler->r_hat <= GBS_MAX_R_HAT && (double)stale <= MAX_STALE * (double)(rows * snapshots);
}

static bool is_worth_doubling(const gbs_sampler *sampler)
{
    const double steps = (double)sampler->steps;
    const double sweeps = (double)(sampler->chains.rows * sampler->copies * sampler->sweeps);

    /* R-hat squared, less one, falls about in step with the length of the run. */
    const double most =
        fmin(MAX_STEPS, sampler->budget / (sweeps * gbs_graph_sweep_cost(sampler->chains.graph)));
    const double needed =
        steps * (pow(sampler->r_hat, 2) - 1) / (GBS_MAX_R_HAT * GBS_MAX_R_HAT - 1);
    return 2 * steps <= most &&
           (steps < GBS_FORECAST_STEPS || (!sampler->agree && needed <= 2 * most));
}

gbs_status gbs_sampler_settle(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_sampler_config *config = sampler->config;
    const gbs_context *ctx = sampler->ctx;

    GBS_TRY(begin(sampler, arena, clamps));
    if (sampler->transition->is_optimiser)
        return gbs_sampler_run(sampler, (gbs_range){0, sampler->steps}, 0, "cooling");
    if (sampler->transition->is_exact) {
        sampler->steps = 1;
        sampler->r_hat = 1;
        sampler->agree = sampler->mixed = true;
        return gbs_sampler_run(sampler, (gbs_range){0, 1}, 0, "sampling");
    }

    sampler->judging = true;
    sampler->steps = gbs_count_or(config->steps, GBS_FIRST_STEPS);

    for (size_t done = 0;; done = sampler->steps, sampler->steps *= 2) {
        sampler->spacing = gbs_max(1, sampler->steps / 2 / GBS_SNAPSHOTS);
        GBS_TRY(gbs_sampler_run(sampler, (gbs_range){done, sampler->steps - done}, 0, "sampling"));
        judge(sampler);
        sampler->mixed = sampler->agree; /* annealing knows nothing of clamps that are held below */
        if (sampler->agree && sampler->held == NULL)
            GBS_TRY(gbs_confirm(&sampler->trace, snapshot_count(sampler), clamps, sampler->steps,
                                ctx, &sampler->mixed));
        if (sampler->mixed || config->steps != GBS_AUTO || !is_worth_doubling(sampler))
            break;
    }
    sampler->judging = false;
    return GBS_OK;
}

/* Where the whole budget has not mixed the first block, the others share one more. */
static size_t later_steps(const gbs_sampler *sampler)
{
    const double each = (double)sampler->count * gbs_graph_sweep_cost(sampler->chains.graph);

    if (sampler->mixed || sampler->transition->is_optimiser || sampler->config->steps != GBS_AUTO)
        return sampler->steps;
    return (size_t)fmin((double)sampler->steps, fmax(GBS_FORECAST_STEPS, sampler->budget / each));
}

gbs_status gbs_sampler_next(gbs_sampler *sampler)
{
    const size_t block = sampler->first_row / sampler->trace.chains + 1;

    /* A ladder that has not mixed would not do so in a longer wait between rows. */
    const size_t further =
        sampler->mixed ? gbs_div_ceil(sampler->steps, THINNING) : sampler->spacing;

    sampler->first_row += sampler->chains.rows;
    if (sampler->transition->is_stale != NULL && sampler->config->steps == GBS_AUTO)
        return gbs_sampler_run(
            sampler, (gbs_range){sampler->steps + (block - 1) * further, further}, 0, "sampling");

    gbs_batch_slice(
        &sampler->chains, &sampler->chains,
        (gbs_range){0, gbs_min(sampler->chains.rows, sampler->count - sampler->first_row)});
    return gbs_sampler_run(sampler, (gbs_range){0, later_steps(sampler)}, block, "sampling");
}
