/* Gibbs sweeps, with a jump in each where the graph has a mixture. */
#include "sample/annealing/anneal.h"
#include "sample/samplers/sampler.h"

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_graph *graph = clamps->graph;

    sampler->states = &sampler->chains;
    if (graph->mixture == NULL)
        return GBS_OK;

    gbs_jumps jumps = gbs_jumps_alloc(arena, graph, sampler->chains.rows, false);
    gbs_jumps_aim(&jumps, graph->mixture, clamps);
    sampler->self = gbs_arena_copy(arena, &jumps, 1, sizeof jumps);
    sampler->subject = "Gibbs chains that jump between clusters";
    sampler->sweeps += GBS_JUMP_SWEEPS;
    sampler->accepted = jumps.passes;
    sampler->acceptance_key = "jump_acceptance";
    GBS_TRY(gbs_arena_status(arena));

    sampler->states = &((gbs_jumps *)sampler->self)->proposals;
    return GBS_OK;
}

/* Dispersed chains would fall into wells between the clusters, which weigh nothing but are deep. */
static void start(const gbs_sampler *sampler, const gbs_move *move)
{
    gbs_batch chain;

    if (sampler->self == NULL)
        gbs_disperse_chains(move->slice, gbs_untempered(move->slice->graph), sampler->broad,
                            move->rng);
    for (size_t row = 0; sampler->self != NULL && row < move->slice->rows; row++) {
        gbs_batch_slice(&chain, move->slice, (gbs_range){row, 1});
        gbs_start_annealing(&chain, move->rng);
    }
}

static void sweep(const gbs_sampler *sampler, const gbs_move *move)
{
    gbs_gibbs_sweeps(
        move->slice,
        &(gbs_gibbs_config){gbs_untempered(move->slice->graph), move->rng, sampler->self},
        (gbs_range){move->step, 1});
}

const gbs_transition gbs_gibbs_transition = {"gibbs", "Plain Gibbs chains from dispersed starts",
                                             begin, sweep, start};
