/* Gibbs sweeps and annealing. While the weights stand still, only flips change the inputs. */
#include "sample/sweep.h"
#include "sample/single_site.h"

enum {
    /* Inputs are worked out anew once in this many sweeps, so that rounding cannot drift. It costs
     * a few percent, and leaves an error of some 1e-5. */
    REFRESH_PERIOD = 128
};

static void sweep_once(const gbs_batch *batch, gbs_temperature temperature, gbs_draws draws,
                       size_t step)
{
    const gbs_graph *graph = batch->graph;

    draws.tick += step;
    gbs_batch_sample(batch, graph->summed, temperature, draws);
    if (step % REFRESH_PERIOD == 0)
        gbs_batch_push(batch, graph->summed);
    else
        gbs_batch_push_changes(batch, graph->summed);

    gbs_update_held(batch, temperature, draws);
    if (step % REFRESH_PERIOD == REFRESH_PERIOD - 1)
        gbs_batch_push(batch, graph->held);
    else
        gbs_batch_push_changes(batch, graph->held);
}

void gbs_sweep(const gbs_batch *batch, gbs_temperature temperature, gbs_draws draws,
               gbs_range steps)
{
    for (size_t step = steps.first; step < steps.first + steps.count; step++)
        sweep_once(batch, temperature, draws, step);
}

void gbs_start_chains(const gbs_batch *batch, gbs_temperature independent, gbs_draws draws)
{
    gbs_batch_sample(batch, batch->graph->held, independent, draws);
    gbs_batch_push(batch, batch->graph->held);
}

void gbs_disperse_chains(const gbs_batch *batch, gbs_temperature temperature, float *zeros,
                         gbs_draws draws)
{
    const gbs_graph *graph = batch->graph;
    gbs_temperature broad = {0};

    broad.own = zeros;
    gbs_batch_sample(batch, graph->summed, broad, draws);
    gbs_batch_push(batch, graph->summed);
    for (gbs_range row = {0, 1}; row.first < batch->rows; row.first++) {
        gbs_batch chain;

        gbs_batch_slice(&chain, batch, row);
        gbs_batch_sample(&chain, graph->held,
                         chain.first % 2 == 0 || graph->summed == 0 ? broad : temperature, draws);
    }
    gbs_batch_push(batch, graph->held);
}

gbs_annealer gbs_annealer_take(gbs_pool *pool, const gbs_graph *graph, size_t rows)
{
    gbs_annealer room = {gbs_pool_take(pool, graph->own_size, sizeof *room.own)};

    room.log_weights = gbs_pool_take(pool, rows, sizeof *room.log_weights);
    return room;
}

static gbs_temperature temperature_at(const gbs_graph *graph, gbs_path path, size_t step,
                                      float *room)
{
    const size_t rung = path.reversed ? path.length - step : step;

    return gbs_temper(graph, (float)((double)rung / (double)path.length), room);
}

void gbs_add_log_weights(const gbs_batch *batch, gbs_temperature temperature, double sign,
                         double *scratch, double *sums)
{
    gbs_batch_log_weights(batch, batch->graph->held, temperature, scratch);
    for (size_t row = 0; row < batch->rows; row++)
        sums[row] += sign * scratch[row];
}

void gbs_anneal(const gbs_batch *batch, gbs_path path, gbs_draws draws, gbs_range steps,
                gbs_annealer room, double *log_ratios)
{
    const double sign = path.reversed ? -1 : 1;
    gbs_temperature temperature = temperature_at(batch->graph, path, steps.first, room.own);

    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        gbs_add_log_weights(batch, temperature, -sign, room.log_weights, log_ratios);
        temperature = temperature_at(batch->graph, path, step + 1, room.own);
        gbs_add_log_weights(batch, temperature, sign, room.log_weights, log_ratios);
        sweep_once(batch, temperature, draws, step);
    }
}
