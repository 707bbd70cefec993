/* Pseudo-likelihood sees a model only one change away from each row, so it can leave a far state
 * heavier than all the data. Chains then run away to that state. docs/models.md states the rules.
 */

#include <string.h>

#include "graph/precision.h"
#include "models/machine/machine.h"
#include "models/machine/shares.h"
#include "sample/annealing/chains.h"

enum {
    CHAINS = 64,
    SWEEPS = 256
};

/* In deviations. Chains that all end in one typical row are at one. */
#define MIN_DISTANCE 0.6

static gbs_status build_refit(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;

    memset(trainer->model->graph.parameters, 0, trainer->model->graph.size * sizeof(float));
    config->method = GBS_METHOD_AUTO;
    config->optimizer.rule = GBS_OPTIMIZER_AUTO;
    config->optimizer.momentum = 0;
    config->optimizer.learning_rate = GBS_AUTO;
    config->epochs = GBS_AUTO;
    config->steps = GBS_AUTO;
    trainer->dataset.batches =
        gbs_div_ceil(trainer->dataset.train.count, (size_t)config->batch_size);
    return gbs_settle_machine(trainer, setup, false);
}

static void advance(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                    size_t worker)
{
    const gbs_rng_key *rng = context;

    (void)first, (void)worker;
    gbs_sweep(slice, gbs_untempered(slice->graph), *rng, steps);
}

static gbs_status measure(gbs_arena *arena, const gbs_trainer *trainer, double *distance)
{
    const gbs_graph *graph = &trainer->model->graph;
    const gbs_batch chains = gbs_batch_alloc(arena, graph, CHAINS, false);
    float *zeros = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *zeros);
    gbs_tally tally = gbs_tally_alloc(arena, trainer->model);
    gbs_rng_key rng = {(uint64_t)trainer->ctx.seed, GBS_FOR_PROBES};
    gbs_context unbroken = trainer->ctx;

    GBS_TRY(gbs_arena_status(arena));
    gbs_graph_refresh(graph);
    gbs_disperse_chains(&chains, gbs_untempered(graph), zeros, rng);
    rng.tick++;
    unbroken.progress = NULL; /* a checkpoint has no place for a check that is still to come */
    GBS_TRY(gbs_run_chains(&(gbs_chain_run){&chains, advance, &rng, {0, SWEEPS}}, &unbroken));
    gbs_tally_add(&tally, &chains);
    *distance = gbs_tally_distance(&tally);
    return GBS_OK;
}

static gbs_status is_needed(const gbs_trainer *trainer, bool *needed)
{
    gbs_arena arena = {0};
    double distance = 0;
    const gbs_status status = measure(&arena, trainer, &distance);

    gbs_arena_release(&arena);
    *needed = !(distance < MIN_DISTANCE);
    if (*needed)
        gbs_warn(
            &trainer->ctx,
            "chains run away from this fit, to means that lie %.1f deviations from the data's; it "
            "is made again by maximum likelihood",
            distance);
    return status;
}

/* An alignment is fitted so for its couplings, and Gaussians have one well. */
const gbs_stage *gbs_refit_stage(const gbs_trainer *trainer)
{
    static const gbs_stage refit = {build_refit, gbs_start_machine, .is_needed = is_needed};
    const gbs_model *model = trainer->model;
    const bool may_run_away = model->graph.hidden == 0 &&
                              trainer->config.method >= GBS_METHOD_PSEUDO_LIKELIHOOD &&
                              model->schema.alphabet == NULL && !gbs_is_all_gaussian(&model->graph);

    return may_run_away ? &refit : NULL;
}
