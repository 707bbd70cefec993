/* Each task takes some rows through the positive phase, and some chains through all their sweeps.
 */
#include "train/contrastive.h"

#include "sample/sweep.h"

gbs_status gbs_contrastive_take(gbs_contrastive *objective, gbs_pool *pool, const gbs_graph *graph,
                                const gbs_lesson *lesson, const gbs_options *options)
{
    const size_t rows = gbs_pieces(lesson->train.count, lesson->batches);
    const size_t chains = (size_t)options->chains;

    objective->persistent = options->method != GBS_METHOD_CD;
    objective->steps = (size_t)options->steps;
    objective->mean_weight = lesson->mean_weight;
    objective->chains = gbs_batch_take(pool, graph, chains, false);
    gbs_gradient_take(&objective->gradient, pool, graph, rows + chains);
    return gbs_positive_begin(&objective->positive, pool, graph, &lesson->source, rows);
}

void gbs_contrastive_start(const gbs_contrastive *objective, uint64_t seed)
{
    const gbs_graph *graph = objective->chains.graph;

    gbs_batch_sample(&objective->chains, graph->hidden, gbs_independent(graph),
                     (gbs_draws){seed, GBS_FOR_NEGATIVE_PHASE});
}

typedef struct collecting {
    const gbs_contrastive *objective;
    const gbs_rows *rows;
    gbs_moment now;
    size_t pieces;
} collecting;

/* h -> v -> ... -> v for as many visible draws as there are steps. The draws start after `draws`.
 */
static void run_chains(const gbs_batch *chains, size_t steps, gbs_draws draws)
{
    const gbs_graph *graph = chains->graph;

    gbs_batch_push(chains, graph->hidden);
    draws.tick++;
    gbs_batch_sample(chains, graph->visible, gbs_untempered(graph), draws);
    gbs_batch_push(chains, graph->visible);

    /* Both sides' inputs are now right, so these sweeps need no fresh start. */
    gbs_sweep(chains, gbs_untempered(graph), draws, (gbs_range){1, steps - 1});
}

static void collect_piece(void *context, size_t piece, size_t worker)
{
    const collecting *job = context;
    const gbs_contrastive *objective = job->objective;
    const gbs_gradient *gradient = &objective->gradient;
    const gbs_graph *graph = gradient->graph;
    const gbs_batch *phases = gradient->phases;
    gbs_draws draws = {job->now.seed, GBS_FOR_NEGATIVE_PHASE,
                       .tick = job->now.update * (objective->steps + 1)};
    gbs_batch data;
    gbs_batch chains;

    (void)worker;
    gbs_batch_slice(&data, &phases[GBS_POSITIVE],
                    gbs_share(phases[GBS_POSITIVE].rows, job->pieces, piece));
    gbs_batch_slice(&chains, &phases[GBS_NEGATIVE],
                    gbs_share(phases[GBS_NEGATIVE].rows, job->pieces, piece));

    gbs_positive_fill(&objective->positive, &data, job->rows->numbers + data.first, job->now);
    gbs_gradient_weigh(gradient, GBS_POSITIVE, &data);
    if (!objective->persistent) {
        for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
            data.groups[group].values = chains.groups[group].values;
        gbs_batch_sample(&data, graph->hidden, gbs_untempered(graph), draws);
    }

    run_chains(&chains, objective->steps, draws);
    gbs_gradient_weigh(gradient, GBS_NEGATIVE, &chains);
    if (objective->persistent) {
        draws.tick += objective->steps + 1;
        gbs_batch_sample(&chains, graph->hidden, gbs_untempered(graph), draws);
    }
}

/* Each phase is averaged by its own count. With row weights, a batch counts for what it weighs. */
static void set_weights(const gbs_contrastive *objective, const gbs_rows *rows, size_t chains)
{
    float *positive = objective->gradient.weights;
    float *negative = positive + rows->count;
    double total = 0;

    for (size_t row = 0; row < rows->count; row++) {
        positive[row] =
            (float)(gbs_row_weight(rows, row) / objective->mean_weight / (double)rows->count);
        total += positive[row];
    }
    for (size_t chain = 0; chain < chains; chain++)
        negative[chain] =
            objective->persistent ? (float)(-total / (double)chains) : -positive[chain];
}

void gbs_contrastive_collect(gbs_contrastive *objective, const gbs_rows *rows, gbs_moment now)
{
    gbs_gradient *gradient = &objective->gradient;
    const size_t chains = objective->persistent ? objective->chains.rows : rows->count;
    collecting job = {
        objective, rows, now,
        gbs_batch_pieces(gradient->graph, gbs_max(rows->count, chains), objective->steps + 1)};

    gbs_batch_slice(&gradient->phases[GBS_POSITIVE], &objective->positive.batch,
                    (gbs_range){0, rows->count});
    gbs_batch_slice(&gradient->phases[GBS_NEGATIVE], &objective->chains, (gbs_range){0, chains});
    set_weights(objective, rows, chains);

    gbs_parallel_for(job.pieces, collect_piece, &job);
    gbs_gradient_finish(gradient);
}

gbs_status gbs_contrastive_keep(const gbs_contrastive *objective, gbs_keeper keeper)
{
    const gbs_graph *graph = objective->chains.graph;

    for (size_t group = 0; objective->persistent && gbs_next_in(graph->hidden, &group); group++)
        GBS_TRY(gbs_keep_values(keeper, "run.chains.", &graph->groups[group],
                                objective->chains.groups[group].values));
    return gbs_positive_keep(&objective->positive, keeper);
}
