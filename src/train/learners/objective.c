/* The rows of an update, their weights, and the optimiser. */
#include "train/learners/objective.h"

#include "base/run/ranks.h"

gbs_status gbs_objective_create(gbs_learner *learner, gbs_arena *arena,
                                gbs_status (*alloc)(gbs_objective *objective, gbs_arena *arena))
{
    const gbs_context *ctx = learner->ctx;
    const gbs_graph *graph = learner->graph;
    const gbs_train_config *config = learner->config;
    gbs_objective *objective = learner->self = gbs_arena_alloc(arena, 1, sizeof *objective);

    GBS_TRY(gbs_arena_status(arena));
    *objective =
        (gbs_objective){learner,
                        graph,
                        config,
                        learner->dataset,
                        gbs_rank_seed(ctx->seed, ctx->rank),
                        gbs_div_ceil(gbs_dataset_max_rows(learner->dataset), gbs_rank_count(ctx)),
                        gbs_div_ceil(gbs_count_or(config->chains, 0), gbs_rank_count(ctx)),
                        .sweeps = gbs_count_or(config->steps, 1)};
    GBS_TRY(alloc(objective, arena));

    const double sweeps = (double)objective->max_rows +
                          (double)objective->negatives.rows * (double)(objective->sweeps + 1);
    learner->negatives = &objective->negatives;
    learner->cost = objective->further_cost + sweeps * gbs_graph_sweep_cost(graph) +
                    (double)(learner->ops->steps_few ? 0 : graph->size) / 2;
    return gbs_optimizer_alloc(&objective->optimizer, arena, graph, objective->gradient.max_rows,
                               ctx, &config->optimizer);
}

void gbs_objective_start(gbs_learner *learner)
{
    gbs_optimizer_start(&((gbs_objective *)learner->self)->optimizer, learner->updates);
}

gbs_status gbs_objective_visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    gbs_optimizer *optimizer = &((gbs_objective *)learner->self)->optimizer;

    if (visitor.restoring)
        gbs_optimizer_start(optimizer, learner->updates);
    return gbs_optimizer_visit(optimizer, visitor);
}

gbs_rng_key gbs_objective_rng_key(const gbs_objective *objective, gbs_train_step now)
{
    return (gbs_rng_key){now.seed, GBS_FOR_NEGATIVE_PHASE,
                         .tick = now.update * ((uint64_t)objective->config->steps + 2)};
}

/* Each phase is averaged by its own count. With row weights, a batch counts for what it weighs. */
static void set_weights(const gbs_objective *objective, const gbs_rows *rows, size_t negatives)
{
    const size_t each = objective->each;
    float *positive = objective->gradient.weights;
    float *negative = positive + rows->count;
    double total = 0;

    for (size_t row = 0; row < rows->count; row++) {
        positive[row] = (float)(gbs_row_weight(rows, row) / objective->dataset->mean_weight /
                                (double)objective->batch_rows);
        total += positive[row];
    }
    for (size_t row = 0; row < negatives; row++)
        negative[row] =
            each > 0 ? -positive[row / each] / (float)each : (float)(-total / (double)negatives);
}

gbs_update gbs_update_begin(gbs_objective *objective, uint64_t update)
{
    const gbs_learner *learner = objective->learner;
    gbs_batch *phases = objective->gradient.phases;
    gbs_rows rows = gbs_dataset_batch(learner->dataset, update, learner->ctx);
    const gbs_range share = gbs_rank_share(learner->ctx, rows.count);
    const size_t negatives =
        objective->each > 0 ? share.count * objective->each : objective->negatives.rows;
    const double left = gbs_share_left(learner, update);

    objective->batch_rows = rows.count;
    rows.numbers += share.first;
    rows.count = share.count;

    gbs_batch_slice(&phases[GBS_POSITIVE], &objective->positive.batch, (gbs_range){0, rows.count});
    gbs_batch_slice(&phases[GBS_NEGATIVE], &objective->negatives, (gbs_range){0, negatives});
    set_weights(objective, &rows, negatives);
    return (gbs_update){objective, rows, {objective->seed, update, learner->dataset->epoch, left}};
}
