/* Parallel tempering as a sampler: its chains are the top rung of a ladder, which it tunes first.
 */
#include <math.h>

#include "sample/annealing/tempering.h"
#include "sample/samplers/sampler.h"

enum {
    BLOCK_LADDERS = 64,
    MAX_RUNGS = 64,
    TUNING_ROUNDS = 4,
    TUNING_STEPS = 64,
    MIN_LADDER_SWEEPS = 1 << 19 /* in tuning and a first run, at a usual height */
};

bool gbs_can_temper(const gbs_graph *graph, double budget)
{
    return budget >= GBS_SAMPLING_BUDGET ||
           MIN_LADDER_SWEEPS * gbs_graph_sweep_cost(graph) <= budget;
}

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const int64_t rungs = sampler->config->rungs;
    const gbs_ladder even = gbs_ladder_alloc(arena, clamps->graph, sampler->chains.rows,
                                             gbs_count_or(rungs, MAX_RUNGS));
    gbs_ladder *ladder = sampler->self = gbs_arena_copy(arena, &even, 1, sizeof even);

    GBS_TRY(gbs_arena_status(arena));
    gbs_batch_repeat(&ladder->states, clamps, 0);
    gbs_ladder_rung(&sampler->chains, ladder, 0, (gbs_range){0, ladder->chains});
    gbs_ladder_temper(ladder);
    sampler->states = &ladder->states;

    for (size_t round = 0; round < TUNING_ROUNDS; round++) {
        GBS_TRY(gbs_sampler_run(sampler, (gbs_range){0, TUNING_STEPS << round / 2},
                                UINT32_MAX - round, "tuning the ladder"));
        gbs_ladder_tune(ladder,
                        gbs_count_or(rungs, gbs_min(MAX_RUNGS, gbs_ladder_rungs_wanted(ladder))));
    }
    sampler->copies = ladder->rungs;
    return GBS_OK;
}

static void start(const gbs_sampler *sampler, const gbs_move *move)
{
    gbs_ladder_start(sampler->self, (gbs_range){move->first, move->slice->rows}, sampler->broad,
                     move->rng);
}

static void step(const gbs_sampler *sampler, const gbs_move *move)
{
    gbs_ladder_step(sampler->self, (gbs_range){move->first, move->slice->rows}, move->rng,
                    move->step, move->step);
}

static int report(const gbs_sampler *sampler, json_t *json)
{
    const gbs_ladder *ladder = sampler->self;
    json_t *rates = json_array();
    int failed = 0;

    for (size_t rung = 0; rung + 1 < ladder->rungs; rung++)
        failed |= json_array_append_new(
            rates, json_real(round(1000 * gbs_ladder_swap_rate(ladder, rung)) / 1000));
    return json_object_set_new(json, "swap_rates", gbs_json_unless(failed, rates));
}

static bool is_stale(const gbs_sampler *sampler, size_t chain)
{
    return !((const gbs_ladder *)sampler->self)->renewed[chain];
}

const gbs_transition gbs_tempered_transition = {
    "tempering",  "Tempered chains from dispersed starts", begin, step, start, report, is_stale,
    BLOCK_LADDERS};
