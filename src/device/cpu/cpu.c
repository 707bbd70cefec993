/* The CPU device: its draws, its steps of the weights, and its table. */
#include "device/cpu/cpu.h"

enum {
    MIN_SHARED_WEIGHTS = 8192 /* fewer are stepped faster by one thread */
};

/* Moves on to the next neighbours that share their parameters, from no rows at first. */
static bool next_run(gbs_batch *run, gbs_temperature *its, const gbs_batch *batch,
                     gbs_temperature temperature)
{
    const size_t first = run->rows > 0 ? run->first - batch->first + run->rows : 0;
    size_t end = first;

    while (end < batch->rows && temperature.choices[end] == temperature.choices[first])
        end++;
    if (end == first)
        return false;
    gbs_batch_slice(run, batch, (gbs_range){first, end - first});
    *its = gbs_temperature_of_row(batch->graph, temperature, first);
    return true;
}

static void sample_alike(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                         gbs_rng_key rng)
{
    rng.row += (uint32_t)batch->first;
    for (size_t group = 0; gbs_next_in(groups & ~batch->fixed, &group); group++) {
        const gbs_state *state = &batch->groups[group];
        const gbs_units units = gbs_graph_units(batch->graph, group, temperature.params);
        const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

        if (state->values.form != GBS_REALS || gbs_batch_clamps(batch, group))
            gbs_values_copy(state->before, state->values);
        rng.group = (uint32_t)group;
        gbs_units_sample(&units, &fields, &rng, state->values);
        if (gbs_batch_clamps(batch, group))
            gbs_values_copy_where(state->values, state->before, state->clamped);
    }
}

static void sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                   gbs_rng_key rng)
{
    gbs_batch run;
    gbs_temperature its;

    if (temperature.choices == NULL)
        sample_alike(batch, groups, temperature, rng);
    else
        for (run.rows = 0; next_run(&run, &its, batch, temperature);)
            sample_alike(&run, groups, its, rng);
}

static void sample_sites(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng)
{
    gbs_batch run;
    gbs_temperature its;

    if (temperature.choices == NULL)
        gbs_cpu_sample_sites(batch, temperature, rng);
    else
        for (run.rows = 0; next_run(&run, &its, batch, temperature);)
            gbs_cpu_sample_sites(&run, its, rng);
}

static void move_rows(const gbs_batch *batch, gbs_values to, gbs_values from, const bool *chosen,
                      bool swaps)
{
    (void)batch;
    for (size_t row = 0; row < from.rows; row++) {
        if (chosen != NULL && !chosen[row])
            continue;
        if (swaps)
            gbs_values_swap(to, from, row);
        else
            gbs_values_copy_row(to, row, from, row);
    }
}

typedef struct stepping {
    const gbs_graph *graph;
    const gbs_coupling_update *updates;
    const gbs_outer *scratch;
    bool only_sums;
} stepping;

/* The tiles are numbered through all the couplings. */
static void take_tile(void *context, size_t tile, size_t worker)
{
    const stepping *job = context;
    const gbs_coupling *coupling = job->graph->couplings;

    for (; tile >= coupling->tiles; coupling++)
        tile -= coupling->tiles;

    const gbs_weight_step *step = &job->updates[coupling - job->graph->couplings].step;
    if (job->only_sums)
        coupling->ops->add_gradient(coupling, tile, &step->statistics, job->scratch[worker],
                                    step->summed);
    else if (coupling->ops->step != NULL)
        coupling->ops->step(coupling, tile, step, job->scratch[worker]);
}

static void take_tiles(stepping job)
{
    size_t tiles = 0;

    for (size_t i = 0; i < job.graph->coupling_count; i++)
        tiles += job.graph->couplings[i].tiles;

    if (job.graph->size >= MIN_SHARED_WEIGHTS)
        gbs_parallel_for(tiles, take_tile, &job);
    else
        for (size_t tile = 0; tile < tiles; tile++)
            take_tile(&job, tile, 0);
}

static void sum_gradient(const gbs_graph *graph, const gbs_gradient *gradient,
                         const gbs_coupling_update *updates, const gbs_outer *scratch)
{
    (void)gradient;
    take_tiles((stepping){graph, updates, scratch, true});
}

static void step(const gbs_graph *graph, const gbs_gradient *gradient,
                 const gbs_coupling_update *updates, const gbs_outer *scratch)
{
    (void)gradient;
    take_tiles((stepping){graph, updates, scratch});
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        if (coupling->ops->step != NULL)
            coupling->ops->end_step(coupling, &updates[i].step);
        else
            gbs_step_whole(coupling, &updates[i].step, scratch[0]);
    }
}

const gbs_device_ops gbs_cpu_device = {gbs_cpu_load_rows,      gbs_cpu_compute_inputs,
                                       gbs_cpu_update_inputs,  sample,
                                       sample_sites,           gbs_cpu_keep_suitable,
                                       gbs_cpu_log_weights,    gbs_cpu_state_weights,
                                       gbs_cpu_mixture_scores, move_rows,
                                       gbs_cpu_weigh,          gbs_cpu_finish,
                                       sum_gradient,           step};
