/* The chains are many, so that their correlations are more than noise, and so are a batch's rows.
 */
#include "train/stages/target.h"

#include "base/run/ranks.h"

enum {
    CHAINS = 10000,
    SWEEPS = 10,
    USUAL_BATCH = 100
};

/* Adam's noise would keep the chains short of a high target, and the run's length is unknown, so
 * the rate falls as one over the time. */
#define RATE 0.03
#define HALVING 15.0

#define COUNT_COST 6.0    /* of one pair in one row, in the units of gbs_graph_sweep_cost() */
#define LOOKING_SHARE 0.1 /* of the run's work */

void gbs_prepare_for_target(gbs_train_config *config)
{
    if (config->target_pearson == 0 ||
        (config->method != GBS_METHOD_AUTO && config->method != GBS_METHOD_PCD))
        return;
    config->chains = (int64_t)gbs_count_or(config->chains, CHAINS);
    config->steps = (int64_t)gbs_count_or(config->steps, SWEEPS);
    if (config->optimizer.rule != GBS_OPTIMIZER_SGD)
        config->optimizer.learning_rate = gbs_number_or(config->optimizer.learning_rate, RATE);
    config->valid_fraction = gbs_number_or(config->valid_fraction, 0);
    if (config->batch_size == USUAL_BATCH)
        config->batch_size = config->chains;
    config->method = GBS_METHOD_PCD;
}

gbs_status gbs_target_begin(gbs_target *target, gbs_arena *arena, gbs_learner *learner)
{
    const gbs_dataset *dataset = learner->dataset;

    *target = (gbs_target){0};
    if (learner->config->target_pearson == 0)
        return GBS_OK;
    if (learner->negatives == NULL || learner->config->method != GBS_METHOD_PCD ||
        learner->spared > 0 || !gbs_sees_cells(learner->graph) || dataset->source.schema == NULL ||
        !gbs_has_letters(dataset->source.schema))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--target-pearson needs --method pcd, and dense columns that are all "
                        "letters, labels, bits or spins; drop the flag");

    const size_t rows = dataset->source.table->rows;
    const double columns = (double)dataset->source.schema->unit_count;
    const double cost =
        COUNT_COST * columns * columns / 2 * (double)(rows + learner->negatives->rows);
    double *weights = gbs_arena_alloc(arena, rows, sizeof *weights);

    *target = (gbs_target){
        learner,
        .chains = gbs_letters_alloc(arena, dataset->source.schema, learner->negatives->rows),
        (uint64_t)ceil(cost / (LOOKING_SHARE * learner->cost))};
    GBS_TRY(gbs_letters_read(&target->data, arena, &dataset->source));
    for (size_t i = 0; i < dataset->train.count; i++)
        weights[dataset->train.numbers[i]] = gbs_row_weight(&dataset->train, i);
    target->data.weights = weights;
    learner->halving = HALVING;
    return GBS_OK;
}

/* A checkpoint has no place for a look that is still to come, so none is interrupted. */
gbs_status gbs_target_measure(const gbs_target *target, double *pearson)
{
    gbs_context unbroken = *target->learner->ctx;

    unbroken.progress = NULL;
    gbs_letters_fill(&target->chains, 0, target->learner->negatives);
    return gbs_pair_pearson(&target->data, &target->chains, &unbroken, pearson);
}

gbs_status gbs_target_look(const gbs_target *target, uint64_t updates, bool *is_reached)
{
    double pearson = 0;

    if (target->learner == NULL || updates % target->period != 0)
        return GBS_OK;
    GBS_TRY(gbs_learner_download(target->learner));
    GBS_TRY(gbs_target_measure(target, &pearson));
    *is_reached = pearson >= target->learner->config->target_pearson;
    return gbs_follow_first(target->learner->ctx, is_reached);
}
