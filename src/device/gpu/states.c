/* Drawing the states of a batch, and weighing them. */
#include "device/gpu/operations.h"
#include "units/strips.h"

static gpu_key key_of(const gbs_batch *batch, gbs_rng_key rng, size_t group)
{
    rng.group = (uint32_t)group;
    return (gpu_key){{(uint32_t)rng.seed, (uint32_t)(rng.seed >> 32)},
                     rng.row + (uint32_t)batch->first,
                     (uint32_t)rng.tick,
                     gbs_rng_word(&rng),
                     gbs_rng_shared_word(&rng)};
}

static gpu_draw_units draw_of(const gbs_batch *batch, size_t group, gbs_temperature temperature,
                              gbs_rng_key rng)
{
    gbs_gpu_new_rows(gbs_gpu_of(batch), batch->groups[group].values);
    gbs_gpu_new_rows(gbs_gpu_of(batch), batch->groups[group].before);
    return (gpu_draw_units){gbs_gpu_state(batch, group), gbs_gpu_units(batch, group, temperature),
                            key_of(batch, rng, group)};
}

void gbs_gpu_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                    gbs_rng_key rng)
{
    for (size_t group = 0; gbs_next_in(groups & ~batch->fixed, &group); group++) {
        gpu_draw_units job = draw_of(batch, group, temperature, rng);
        const bool are_bits = job.units.law == GPU_BINARY;

        gbs_gpu_launch(gbs_gpu_of(batch), are_bits ? GPU_RUN_draw_bits : GPU_RUN_draw_units,
                       batch->rows * (are_bits ? gbs_words(job.units.count) + 1 : job.units.count),
                       &job, sizeof job);
    }
}

void gbs_gpu_sample_sites(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    gpu_draw_units draw = draw_of(batch, 0, temperature, rng);

    draw.key = key_of(batch, rng, GBS_FOR_SITE_VALUES);
    if (draw.units.law == GPU_WIDE)
        draw.units.law = GPU_CATEGORICAL;
    gbs_gpu_new_rows(gpu, batch->groups->lateral);
    GPU_RUN(gpu, draw_sites, batch->fixed == 0 ? batch->rows * gpu->queue.lanes : 0, draw,
            key_of(batch, rng, GBS_FOR_SITE_ORDER),
            gbs_gpu_float_copy(gpu, batch->graph->couplings, GBS_UP), batch->graph->random_scan);
}

void gbs_gpu_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                           gbs_temperature to, gbs_rng_key rng)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);

    for (size_t group = 0; gbs_next_in(side, &group); group++) {
        const gbs_values values = batch->groups[group].values;
        const uint32_t run = values.form == GBS_BITS ? GBS_PANEL : GBS_STRIP;

        GPU_RUN(gpu, keep_suitable, batch->rows * gbs_div_ceil(values.count, run),
                draw_of(batch, group, to, rng),
                gbs_gpu_lend(gpu, GBS_ORIGINS, from.choices, batch->rows), run);
    }
}

typedef struct summing {
    const gbs_batch *batch;
    gbs_temperature temperature;
    bool has_begun;
} summing;

static gpu_at partials_of(const gbs_batch *batch)
{
    return gbs_gpu_room(gbs_gpu_of(batch), GBS_PARTIALS, batch->rows * GPU_BLOCK * sizeof(double));
}

static void add_terms(summing *sums, gbs_set groups, uint32_t which, double factor)
{
    const gbs_batch *batch = sums->batch;

    for (size_t group = 0; gbs_next_in(groups, &group); group++) {
        GPU_RUN(gbs_gpu_of(batch), add_terms, batch->rows * GPU_BLOCK, gbs_gpu_state(batch, group),
                gbs_gpu_units(batch, group, sums->temperature), partials_of(batch), factor, which,
                sums->has_begun);
        sums->has_begun = true;
    }
}

static void read_totals(const gbs_batch *batch, double *totals)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const gpu_at at = gbs_gpu_room(gpu, GBS_TOTALS, batch->rows * sizeof *totals);

    GPU_RUN(gpu, total_terms, batch->rows, at, partials_of(batch), batch->rows);
    gbs_gpu_read(gpu, totals, at, batch->rows * sizeof *totals);
}

void gbs_gpu_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                         double *log_weights)
{
    const gbs_graph *graph = batch->graph;
    summing sums = {batch, temperature};

    add_terms(&sums, side, GPU_OWN_TERMS, 1);
    add_terms(&sums, (graph->visible | graph->hidden) & ~side, GPU_NORMALISERS, 1);
    add_terms(&sums, graph->lateral ? side : 0, GPU_INPUT_TERMS, 0.5 * temperature.beta);
    read_totals(batch, log_weights);
}

void gbs_gpu_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                           double *log_weights)
{
    const gbs_graph *graph = batch->graph;
    summing sums = {batch, temperature};

    add_terms(&sums, groups, GPU_OWN_TERMS, 1);
    if (temperature.beta != 0)
        add_terms(&sums, graph->lateral ? groups : graph->marginalized, GPU_INPUT_TERMS,
                  (graph->lateral ? 0.5 : 1) * temperature.beta);
    read_totals(batch, log_weights);
}

void gbs_gpu_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                            gbs_by_component *scores)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const gbs_graph *graph = batch->graph;
    const size_t size = sizeof *scores;
    const gpu_at slopes =
        gbs_gpu_lend(gpu, GBS_SLOPES, mixture->slopes, graph->unit_params_size * size);
    const gpu_at normalisers = gbs_gpu_lend(gpu, GBS_NORMALISERS, mixture->group_normalisers,
                                            sizeof mixture->group_normalisers);
    const gpu_rows out = {gbs_gpu_room(gpu, GBS_TOTALS, batch->rows * size), size, GPU_REALS,
                          (uint32_t)batch->rows};
    const size_t tasks = batch->rows * GPU_COMPONENTS;

    for (size_t group = 0, done = 0; gbs_next_in(groups, &group); group++, done++) {
        const gbs_group *of = &graph->groups[group];
        const gpu_rows values = gbs_gpu_rows(gpu, batch->groups[group].values);
        const gpu_at own = slopes + of->offset * size;

        if (values.form == GPU_REALS)
            GPU_RUN(gpu, multiply, tasks / GPU_QUAD, {out.at, GPU_COMPONENTS},
                    {own, GPU_COMPONENTS}, values, out.rows, GPU_COMPONENTS, values.count,
                    .adds = done > 0);
        else
            GPU_RUN(gpu, gather_inputs, tasks / GPU_QUAD, out, values, .floats = own,
                    .columns = GPU_COMPONENTS, .adds = done > 0);
        GPU_RUN(gpu, finish_scores, tasks, out, values, normalisers + group * size,
                of->units.kind == &gbs_gaussian ? own + of->units.stride * size : 0);
    }
    gbs_gpu_read(gpu, scores, out.at, batch->rows * size);
}
