/* Hybrid Monte Carlo on the free energy. It moves continuous visible units far along directions in
 * which Gibbs steps are short. */
#include "sample/samplers/sampler.h"
#include "sample/transitions/trajectory.h"

enum {
    SWEEPS = 20 /* what a trajectory costs */
};

static void find_forces(const gbs_batch *point, gbs_temperature temperature)
{
    const gbs_graph *graph = point->graph;

    gbs_batch_compute_inputs(point, graph->retained);
    for (size_t group = 0; gbs_next_in(graph->marginalized, &group); group++)
        gbs_batch_mean(point, group, temperature, point->groups[group].values);
    gbs_batch_compute_inputs(point, graph->marginalized);
    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        if (!gbs_is_continuous(graph->groups[group].units.kind))
            continue;
        gbs_batch_merge_inputs(point, group);
        gbs_units_add_slopes(&graph->groups[group].units, point->groups[group].values,
                             point->groups[group].input);
    }
}

static double half_to_whole(double uniform)
{
    return (1 + uniform) / 2;
}

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_graph *graph = clamps->graph;
    gbs_dynamics hmc = gbs_dynamics_alloc(arena, graph, sampler->chains.rows);

    hmc.find_forces = find_forces;
    hmc.share = half_to_whole;
    sampler->self = gbs_arena_copy(arena, &hmc, 1, sizeof hmc);
    GBS_TRY(gbs_arena_status(arena));
    if (hmc.moved == 0 && !gbs_sees_cells(graph))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--sampler hmc follows a gradient, and the chains of this dbn run in its "
                        "top layers, which are not continuous; use gibbs or tempering");
    if (hmc.moved == 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "--sampler hmc follows a gradient, and this model has no "
                                         "continuous visible unit; use gibbs or tempering");
    sampler->sweeps = SWEEPS;
    sampler->accepted = hmc.accepted;
    sampler->acceptance_key = "acceptance";
    return GBS_OK;
}

/* A sweep, and then one trajectory. */
static void fly(const gbs_sampler *sampler, const gbs_move *move)
{
    const gbs_temperature temperature = gbs_untempered(move->slice->graph);
    gbs_rng_key rng = move->rng;

    gbs_sweep(move->slice, temperature, rng, (gbs_range){move->step, 1});
    rng.tick += move->step;
    gbs_fly(sampler->self, move->slice, move->first, temperature, rng);
}

const gbs_transition gbs_hmc_transition = {"hmc", "Hybrid Monte Carlo chains from dispersed starts",
                                           begin, fly};
