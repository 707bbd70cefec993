/* A belief network with clamped columns. The sampler's chains are its top graph's. */
#include "sample/samplers/sampler.h"
#include "sample/transitions/belief.h"

enum {
    FIRST_SWEEPS = 16, /* of the bottom graph on its own */
    SWEEPS = 20        /* what a move costs */
};

typedef struct holding {
    gbs_belief *belief, *spare;
    gbs_jumps jumps;
} holding;

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_graph *stack = clamps->graph;
    const size_t rows = sampler->chains.rows;
    holding *its = sampler->self = gbs_arena_alloc(arena, 1, sizeof *its);

    GBS_TRY(gbs_arena_status(arena));
    its->belief = gbs_belief_alloc(arena, stack, rows, &sampler->chains, NULL);
    its->spare = gbs_belief_alloc(arena, stack, rows, NULL, NULL);
    if (stack->mixture != NULL)
        its->jumps = gbs_jumps_alloc(arena, stack, rows, false);
    GBS_TRY(gbs_arena_status(arena));

    if (stack->mixture != NULL)
        gbs_jumps_aim(&its->jumps, stack->mixture, clamps);
    gbs_batch_repeat(its->belief->levels, sampler->held, 0);
    gbs_batch_repeat(its->spare->levels, sampler->held, 0);
    sampler->columns = its->belief->levels;
    sampler->sweeps = SWEEPS;
    return GBS_OK;
}

static void start(const gbs_sampler *sampler, const gbs_move *move)
{
    const holding *its = sampler->self;
    gbs_rng_key rng = move->rng;
    gbs_belief slice;
    gbs_batch bottom;

    gbs_belief_slice(&slice, its->belief, (gbs_range){move->first, move->slice->rows});
    gbs_batch_slice(&bottom, slice.levels, (gbs_range){0, move->slice->rows});
    bottom.graph = gbs_stack_level(move->slice->graph, 0);
    rng.purpose = GBS_FOR_FIRST_CHAINS;
    gbs_start_chains(&bottom, gbs_independent(bottom.graph), rng);
    rng.tick++;
    gbs_sweep(&bottom, gbs_untempered(bottom.graph), rng, (gbs_range){0, FIRST_SWEEPS});
    gbs_belief_ascend(&slice, move->slice->graph, rng);
}

static void step(const gbs_sampler *sampler, const gbs_move *move)
{
    const holding *its = sampler->self;
    const gbs_range rows = {move->first, move->slice->rows};
    gbs_rng_key rng = move->rng;
    gbs_belief slice, spare;

    gbs_belief_slice(&slice, its->belief, rows);
    gbs_belief_slice(&spare, its->spare, rows);
    rng.tick += move->step;
    gbs_belief_leap(&slice, &spare, &its->jumps, rng);
    gbs_belief_sweep(&slice, rng);
    rng.purpose = GBS_FOR_DREAMS;
    gbs_batch_sample(slice.levels, slice.levels->graph->visible, gbs_belief_columns(&slice), rng);
}

const gbs_transition gbs_held_transition = {"gibbs", "Chains over all the layers", begin, step,
                                            start};
