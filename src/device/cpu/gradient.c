/* The weighted means of a gradient's rows, and the gradient of the units' own parameters. */
#include "device/cpu/cpu.h"
#include <math.h>
#include <string.h>

#define GOLDEN_TURN 0x9E3779B9U /* 2^32 over the golden ratio */

enum {
    TASK_UNITS = 64,
    TASK_SLOTS = 4 * GBS_PANEL,
    MAX_TASKS = 32,
    MIN_SHARED_CELLS = 1 << 16 /* fewer are added up faster by one thread */
};

static bool is_rounded(const gbs_gradient *gradient, size_t group)
{
    return gradient->step > 0 && gradient->rounded[group].data != NULL;
}

/* Each row is rounded at another point between two steps, from a sequence that fills the space
 * between them evenly. So the sums have no bias, however small the means are. */
static void round_means(const gbs_gradient *gradient, size_t group, gbs_range rows)
{
    const gbs_values means = gradient->weighted[group];

    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const uint32_t turn = (gradient->dither + (uint32_t)row) * GOLDEN_TURN;

        gbs_cpu()->round_means(gbs_reals_of(gradient->rounded[group], row),
                               gbs_reals_of(means, row), means.count, 1 / gradient->step,
                               ((float)(turn >> 18) + 0.5F) * 0x1p-14F - 0.5F);
    }
}

void gbs_cpu_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice)
{
    const gbs_graph *graph = gradient->graph;

    for (size_t group = 0; gbs_next_in(gradient->uppers, &group); group++) {
        const gbs_values means = gbs_gradient_weighted(gradient, phase, group, slice);

        if (gradient->averaged[phase] & graph->marginalized & gbs_only(group))
            gbs_batch_mean(slice, group, gbs_untempered(slice->graph), means);
        else
            gbs_values_as_reals(means, slice->groups[group].values);
        gbs_scale_rows(means, gbs_gradient_weights(gradient, phase) + slice->first);
        if (is_rounded(gradient, group))
            round_means(
                gradient, group,
                (gbs_range){gbs_gradient_first(gradient, phase) + slice->first, slice->rows});
    }
}

typedef struct summing {
    const gbs_gradient *gradient;
    size_t group;
    size_t part; /* the slots of one task */
} summing;

/* Centring then takes out the same noise that rounding put into the weights' gradient. */
static void add_rounded(float *sums, gbs_values rounded, float step, gbs_range rows,
                        gbs_range slots)
{
    uint32_t all[GBS_PANEL];

    for (uint32_t row = 0; row < GBS_PANEL; row++)
        all[row] = row;
    for (size_t done = 0; done < rows.count; done += GBS_PANEL) {
        uint32_t length = (uint32_t)gbs_min(GBS_PANEL, rows.count - done);

        gbs_cpu()->gather_means(
            (gbs_tile){sums, 1, slots.count}, true, (gbs_lists){all, NULL, &length},
            gbs_columns_of(gbs_values_slice(rounded, (gbs_range){rows.first + done, length}),
                           slots.first / GBS_WORD_BYTES, SIZE_MAX),
            step, (gbs_ahead){0});
    }
}

static void add_biases(const gbs_gradient *gradient, int phase, size_t group, gbs_range slots)
{
    const gbs_graph *graph = gradient->graph;
    const gbs_batch *batch = &gradient->phases[phase];
    float *sums = gradient->params + graph->groups[group].offset + slots.first;

    if ((graph->retained | graph->given) & gbs_only(group))
        gbs_values_add_up(sums, gbs_values_part(batch->groups[group].values, slots),
                          gbs_gradient_weights(gradient, phase));
    else if (is_rounded(gradient, group))
        add_rounded(sums, gradient->rounded[group], gradient->step,
                    (gbs_range){gbs_gradient_first(gradient, phase), batch->rows}, slots);
    else
        gbs_values_add_up(
            sums, gbs_values_part(gbs_gradient_weighted(gradient, phase, group, batch), slots),
            NULL);
}

static void sum_biases(void *context, size_t task, size_t worker)
{
    const summing *job = context;
    const gbs_gradient *gradient = job->gradient;
    const gbs_group *group = &gradient->graph->groups[job->group];
    const gbs_range slots = {task * job->part,
                             gbs_min(job->part, group->units.stride - task * job->part)};
    float *means = gradient->data_means + group->offset + slots.first;

    (void)worker;
    add_biases(gradient, GBS_POSITIVE, job->group, slots);
    if (gradient->total > 0) {
        memcpy(means, gradient->params + group->offset + slots.first, slots.count * sizeof *means);
        gbs_cpu()->scale_row(means, 1 / gradient->total, slots.count);
    }
    add_biases(gradient, GBS_NEGATIVE, job->group, slots);
}

/* The parameters after the bias, such as precisions. */
static void add_further(void *context, size_t task, size_t worker)
{
    const summing *job = context;
    const gbs_gradient *gradient = job->gradient;
    const gbs_group *group = &gradient->graph->groups[job->group];
    const gbs_range part = {task * TASK_UNITS,
                            gbs_min(TASK_UNITS, group->units.count - task * TASK_UNITS)};
    float *sums = gradient->params + group->offset;

    (void)worker;
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++) {
        const gbs_batch *batch = &gradient->phases[phase];

        if (batch->rows == 0)
            continue;

        const gbs_units *units = &batch->graph->groups[job->group].units;
        const float *weights = gbs_gradient_weights(gradient, phase);
        const gbs_fields fields = gbs_batch_fields(batch, job->group, gbs_untempered(batch->graph));

        if ((gradient->averaged[phase] & gbs_only(job->group)) == 0)
            gbs_units_gradient_at(units, part, batch->groups[job->group].values, weights, sums);
        else
            gbs_units_gradient_under(units, part, &fields, weights, sums);
    }
}

void gbs_cpu_finish(gbs_gradient *gradient)
{
    const gbs_graph *graph = gradient->graph;

    for (size_t group = 0; gbs_next_in(graph->learnt | graph->given, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;
        const bool shared = units->kind->form != GBS_INDICES &&
                            gradient->max_rows * units->stride >= MIN_SHARED_CELLS;
        summing job = {gradient, group,
                       shared ? TASK_SLOTS *
                                    gbs_div_ceil(units->stride, (size_t)TASK_SLOTS * MAX_TASKS)
                              : units->stride};

        memset(gradient->params + graph->groups[group].offset, 0,
               units->kind->param_count * units->stride * sizeof(float));
        gbs_parallel_for(gbs_div_ceil(units->stride, job.part), sum_biases, &job);
        if (units->kind->param_count > 1)
            gbs_parallel_for(gbs_div_ceil(units->count, TASK_UNITS), add_further, &job);
    }
}
