/* Parallel tempering (Desjardins, Courville, Bengio, Vincent and Delalleau 2010): the negative
 * chains are the top rung of a ladder, whose spacing follows the model as it learns. */
#include "sample/annealing/tempering.h"
#include "train/learners/two_phase.h"

enum {
    TUNING_PERIOD = 100 /* updates, which give each swap rate to about a percent */
};

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_train_config *config = objective->config;
    gbs_ladder *ladder = gbs_arena_alloc(arena, 1, sizeof *ladder);

    GBS_TRY(gbs_arena_status(arena));
    *ladder = gbs_ladder_alloc(arena, objective->graph, objective->chains, (size_t)config->rungs);
    GBS_TRY(gbs_arena_status(arena));

    objective->state = ladder;
    objective->sweeps *= ladder->rungs;
    gbs_ladder_rung(&objective->negatives, ladder, 0, (gbs_range){0, ladder->chains});
    return GBS_OK;
}

static void start(gbs_objective *objective)
{
    const gbs_ladder *ladder = objective->state;

    gbs_objective_start_chains(objective, &ladder->states);
}

static void prepare(gbs_objective *objective, gbs_train_step now)
{
    gbs_ladder *ladder = objective->state;

    if (now.update > 0 && now.update % TUNING_PERIOD == 0)
        gbs_ladder_tune(ladder, ladder->rungs);
    else
        gbs_ladder_temper(ladder);
}

static void fill(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    const gbs_ladder *ladder = objective->state;
    const size_t steps = (size_t)objective->config->steps;

    for (size_t rung = 0; rung < ladder->rungs; rung++) {
        gbs_batch slice;

        gbs_ladder_rung(&slice, ladder, rung, chunk->negatives);
        gbs_batch_compute_inputs(&slice, objective->graph->retained);
    }
    for (size_t step = 0; step < steps; step++)
        gbs_ladder_step(ladder, chunk->negatives, gbs_objective_rng_key(objective, chunk->now),
                        step, chunk->now.update * steps + step);
}

static gbs_status visit(const gbs_objective *objective, gbs_tensor_visitor visitor)
{
    const gbs_ladder *ladder = objective->state;

    GBS_TRY(gbs_visit_doubles(visitor, "run.ladder.betas", ladder->betas, ladder->rungs));
    GBS_TRY(
        gbs_visit_doubles(visitor, "run.ladder.accepted", ladder->accepted, ladder->states.rows));
    GBS_TRY(gbs_visit_doubles(visitor, "run.ladder.offered", ladder->offered, ladder->states.rows));
    return gbs_visit_chains(visitor, "run.chains.", &ladder->states, objective->graph->retained);
}

static gbs_batch *all_states(const gbs_objective *objective)
{
    return &((gbs_ladder *)objective->state)->states;
}

const gbs_method gbs_parallel_tempering = {{GBS_TWO_PHASE("pt"), .relocate = gbs_relocate_chains},
                                           alloc,
                                           fill,
                                           start,
                                           prepare,
                                           .visit = visit,
                                           .all_states = all_states};
