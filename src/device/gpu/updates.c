/* The gradient, and the step of the weights. The host steps the units' own parameters, which are
 * few, and widens the scales of bytes, which is rare. */
#include <string.h>

#include "couplings/dense.h"
#include "couplings/quantized.h"
#include "device/gpu/operations.h"

static size_t upper_group(const gbs_gradient *gradient)
{
    return gradient->graph->couplings->upper;
}

/* With one group's values, and with the rounded means if there are any. */
static gpu_statistics statistics_of(const gbs_gradient *gradient, size_t group)
{
    const gbs_batch *phases = gradient->phases;
    gbs_gpu *gpu = gbs_gpu_of(phases);
    const size_t upper = upper_group(gradient);
    const size_t columns = gradient->graph->groups[upper].units.stride;
    const bool is_rounded = gradient->step > 0 && gradient->rounded[upper].data != NULL;

    return (gpu_statistics){
        {gbs_gpu_rows(gpu, phases[GBS_POSITIVE].groups[group].values),
         gbs_gpu_rows(gpu, phases[GBS_NEGATIVE].groups[group].values)},
        gbs_gpu_units(phases, group, gbs_untempered(gradient->graph)),
        gbs_gpu_lend(gpu, GBS_ROW_WEIGHTS, gradient->weights, gradient->max_rows * sizeof(float)),
        gbs_gpu_room(gpu, GBS_WEIGHTED, gradient->max_rows * columns * sizeof(float)),
        is_rounded ? gbs_gpu_room(gpu, GBS_ROUNDED, gradient->max_rows * columns) : 0,
        (uint32_t)columns,
        gradient->step};
}

void gbs_gpu_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice)
{
    gbs_gpu *gpu = gbs_gpu_of(slice);
    const gbs_state *state = &slice->groups[upper_group(gradient)];
    const gpu_statistics of = statistics_of(gradient, upper_group(gradient));
    const bool takes_means = !gradient->graph->lateral;

    GPU_RUN(gpu, weigh_rows, slice->rows * of.columns, of,
            gbs_gpu_rows(gpu, takes_means ? state->input : state->values),
            (uint32_t)(gbs_gradient_first(gradient, phase) + slice->first), takes_means,
            gradient->dither);
}

void gbs_gpu_finish(gbs_gradient *gradient)
{
    gbs_gpu *gpu = gbs_gpu_of(gradient->phases);
    const gbs_graph *graph = gradient->graph;
    const size_t bytes = graph->unit_params_size * sizeof(float);
    const gpu_at sums = gbs_gpu_room(gpu, GBS_TOTALS, 2 * bytes);

    for (size_t group = 0; group < graph->group_count; group++) {
        const gpu_at own = sums + graph->groups[group].offset * sizeof(float);
        gpu_statistics of = statistics_of(gradient, group);

        if (graph->retained & gbs_only(group))
            of.weighted = 0;
        GPU_RUN(gpu, add_up_rows, of.units.stride, of, own, own + bytes);
    }
    gbs_gpu_read(gpu, gradient->params, sums, bytes);

    for (size_t group = 0; gradient->total > 0 && group < graph->group_count; group++) {
        const gbs_group *of = &graph->groups[group];
        float *means = gradient->data_means + of->offset;

        gbs_gpu_read(gpu, means, sums + bytes + of->offset * sizeof *means,
                     of->units.stride * sizeof *means);
        gbs_cpu()->scale_row(means, 1 / gradient->total, of->units.stride);
    }
}

static gpu_matrix gradient_room(gbs_gpu *gpu, const gbs_coupling *coupling)
{
    gpu_matrix room = gbs_gpu_weights(gpu, coupling);

    room.at = gbs_gpu_room(gpu, GBS_GRADIENT, coupling->size * sizeof(float));
    return room;
}

/* It goes the ways of couplings/outer.c. */
static gpu_at find_gradient(const gbs_gradient *gradient, const gbs_coupling *coupling,
                            gbs_weighted upper)
{
    gbs_gpu *gpu = gbs_gpu_of(gradient->phases);
    const gpu_matrix out = gradient_room(gpu, coupling);
    gpu_statistics of = statistics_of(gradient, coupling->lower);
    gpu_at means = of.weighted;

    if (upper.step == 0 || of.phases[0].form == GPU_REALS || of.phases[1].form == GPU_REALS)
        of.rounded = 0;
    GPU_RUN(gpu, gather_gradient, coupling->size / GPU_QUAD, of, out);

    for (const gpu_rows *values = of.phases; values < of.phases + GPU_PHASES; values++) {
        if (values->form == GPU_REALS)
            GPU_RUN(gpu, multiply, coupling->size / GPU_QUAD, out, {means, of.columns}, *values,
                    of.units.width, of.columns, values->rows, true, upper.step > 0, true);
        means += (size_t)values->rows * of.columns * sizeof(float);
    }
    return out.at;
}

void gbs_gpu_sum_gradient(const gbs_graph *graph, const gbs_gradient *gradient,
                          const gbs_coupling_update *updates, const gbs_outer *scratch)
{
    (void)scratch;
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        gbs_gpu_read(gbs_gpu_of(gradient->phases), updates[i].step.summed,
                     find_gradient(gradient, coupling, updates[i].step.statistics.upper),
                     coupling->size * sizeof(float));
    }
}

static gpu_at sizes_of(gbs_gpu *gpu, const gbs_weight_step *step)
{
    const gbs_units *lower = step->statistics.lower;

    if (!step->sizes_rows || !gbs_is_continuous(lower->kind))
        return 0;

    /* The tiles' scratch has a float for each of their rows, and is free until the shifts come. */
    for (size_t unit = 0; unit < lower->count; unit++)
        step->scratch[unit] = gbs_unit_size(lower, unit);
    return gbs_gpu_lend(gpu, GBS_SIZES, step->scratch, lower->count * sizeof(float));
}

static gpu_step_weights job_of(const gbs_gradient *gradient, const gbs_coupling *coupling,
                               const gbs_weight_step *step)
{
    gbs_gpu *gpu = gbs_gpu_of(gradient->phases);
    const gbs_rule rule = step->rule;
    gpu_step_weights job = {
        gbs_gpu_weights(gpu, coupling),
        gbs_gpu_units(gradient->phases, coupling->lower, gbs_untempered(gradient->graph)),
        gradient_room(gpu, coupling).at,
        gbs_gpu_output(gpu, step->first),
        gbs_gpu_output(gpu, step->second),
        sizes_of(gpu, step),
        .shifts = gbs_gpu_room(gpu, GBS_SHIFTS, (coupling->step_scratch + 1) * sizeof(float)),
        rule.rate / step->rate_divisor,
        rule.momentum,
        rule.square_memory,
        rule.l1,
        rule.l2,
        gbs_is_within(coupling),
        (uint32_t)coupling->tiles};

    gbs_gpu_output(gpu, coupling->weights);
    for (size_t end = 0; end < 2; end++) {
        const size_t bytes = coupling->ends[end].stride * sizeof(float);

        job.centres[end] = gbs_gpu_lend(gpu, GBS_CENTRES + end, step->centres[end], bytes);
        job.bias_gradients[end] =
            gbs_gpu_lend(gpu, GBS_BIAS_GRADIENTS + end, step->bias_gradients[end], bytes);
    }
    return job;
}

static void copy_weights(gbs_gpu *gpu, const gbs_coupling *coupling, gpu_at flag)
{
    uint32_t overflows = 0;

    if (gbs_coupling_is_exact(coupling) && !coupling->quantized->leads)
        coupling->quantized->in_use = false;
    if (!gbs_coupling_is_exact(coupling)) {
        gbs_gpu_spread(gpu, coupling, 0);
        return;
    }
    gbs_gpu_write(gpu, flag, &overflows, sizeof overflows);
    gbs_gpu_spread(gpu, coupling, flag);
    gbs_gpu_read(gpu, &overflows, flag, sizeof overflows);
    if (overflows == 0)
        return;

    gbs_gpu_read(gpu, coupling->weights, gbs_gpu_input(gpu, coupling->weights),
                 coupling->size * sizeof(float));
    gbs_dense_refresh(coupling);
    gbs_gpu_spread(gpu, coupling, flag);
}

void gbs_gpu_step(const gbs_graph *graph, const gbs_gradient *gradient,
                  const gbs_coupling_update *updates, const gbs_outer *scratch)
{
    gbs_gpu *gpu = gbs_gpu_of(gradient->phases);

    (void)scratch;
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];
        const gbs_weight_step *step = &updates[i].step;
        const size_t shift_bytes = coupling->step_scratch * sizeof(float);
        gpu_step_weights job = job_of(gradient, coupling, step);

        if (step->summed != NULL)
            gbs_gpu_write(gpu, job.gradient, step->summed, coupling->size * sizeof(float));
        else
            find_gradient(gradient, coupling, step->statistics.upper);
        gbs_gpu_launch(gpu, GPU_RUN_step_weights, coupling->size, &job, sizeof job);

        if (step->centres[0] != NULL) {
            gbs_gpu_launch(gpu, GPU_RUN_find_shifts, coupling->step_scratch, &job, sizeof job);
            gbs_gpu_read(gpu, step->scratch, job.shifts, shift_bytes);
            gbs_dense_shift_biases(coupling, step);
        }
        copy_weights(gpu, coupling, job.shifts + shift_bytes);
    }
}
