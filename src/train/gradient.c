/* The gradient of the units' own parameters, and what the couplings need for theirs. */
#include "train/gradient.h"

#include <string.h>

enum {
    TASK_UNITS = 64
};

void gbs_gradient_take(gbs_gradient *gradient, gbs_pool *pool, const gbs_graph *graph, size_t rows)
{
    gradient->graph = graph;
    gradient->most_rows = rows;
    gradient->weights = gbs_pool_take(pool, rows, sizeof *gradient->weights);
    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
        gradient->weighted[group] =
            gbs_values_take(pool, GBS_REALS, rows, graph->groups[group].units.width);
    gradient->own = gbs_pool_take(pool, graph->own_size, sizeof *gradient->own);
    gradient->data_means = gbs_pool_take(pool, graph->own_size, sizeof *gradient->data_means);
}

static bool is_by_hidden(const gbs_gradient *gradient, int phase)
{
    return phase == GBS_NEGATIVE && gradient->by_hidden;
}

void gbs_gradient_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice)
{
    const gbs_graph *graph = gradient->graph;
    const gbs_range rows = {gbs_gradient_first(gradient, phase) + slice->first, slice->rows};

    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++) {
        const gbs_values means = gbs_values_slice(gradient->weighted[group], rows);

        if (is_by_hidden(gradient, phase))
            gbs_values_as_reals(means, slice->groups[group].values);
        else
            gbs_batch_mean(slice, group, gbs_untempered(slice->graph), means);
        for (size_t row = 0; row < rows.count; row++)
            gbs_cpu()->scale_row(gbs_reals_of(means, row), gradient->weights[rows.first + row],
                                 means.count);
    }
}

static void add_biases(const gbs_gradient *gradient, int phase)
{
    const gbs_graph *graph = gradient->graph;
    const gbs_batch *batch = &gradient->phases[phase];
    const gbs_range rows = {gbs_gradient_first(gradient, phase), batch->rows};

    for (size_t group = 0; group < graph->group_count; group++) {
        float *sums = gradient->own + graph->groups[group].offset;

        if (graph->groups[group].layer == 0)
            gbs_values_add_up(sums, batch->groups[group].values, gradient->weights + rows.first);
        else
            gbs_values_add_up(sums, gbs_values_slice(gradient->weighted[group], rows), NULL);
    }
}

typedef struct further {
    const gbs_gradient *gradient;
    size_t group;
} further;

/* The parameters after the bias, such as precisions. */
static void add_further(void *context, size_t task, size_t worker)
{
    const further *job = context;
    const gbs_gradient *gradient = job->gradient;
    const gbs_group *group = &gradient->graph->groups[job->group];
    const gbs_range part = {task * TASK_UNITS,
                            gbs_min(TASK_UNITS, group->units.count - task * TASK_UNITS)};
    float *sums = gradient->own + group->offset;

    (void)worker;
    for (int phase = 0; phase < GBS_PHASES; phase++) {
        const gbs_batch *batch = &gradient->phases[phase];
        const gbs_units *units = &batch->graph->groups[job->group].units;
        const float *weights = gbs_gradient_weights(gradient, phase);
        const gbs_fields fields = gbs_batch_fields(batch, job->group, gbs_untempered(batch->graph));

        if ((group->layer == 0) != is_by_hidden(gradient, phase))
            gbs_units_gradient_at(units, part, batch->groups[job->group].values, weights, sums);
        else
            gbs_units_gradient_under(units, part, &fields, weights, sums);
    }
}

void gbs_gradient_finish(gbs_gradient *gradient)
{
    const gbs_graph *graph = gradient->graph;
    const size_t bytes = graph->own_size * sizeof(float);
    float total = 0;

    memset(gradient->own, 0, bytes);
    add_biases(gradient, GBS_POSITIVE);

    for (size_t row = 0; row < gradient->phases[GBS_POSITIVE].rows; row++)
        total += gradient->weights[row];
    if (total > 0) {
        memcpy(gradient->data_means, gradient->own, bytes);
        gbs_cpu()->scale_row(gradient->data_means, 1 / total, graph->own_size);
    }
    gradient->total = total;

    add_biases(gradient, GBS_NEGATIVE);
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *units = &graph->groups[group].units;

        if (units->kind->own_count > 1)
            gbs_parallel_for(gbs_pieces(units->count, TASK_UNITS), add_further,
                             &(further){gradient, group});
    }
}

void gbs_gradient_terms(const gbs_gradient *gradient, size_t lower,
                        gbs_outer_term terms[GBS_PHASES])
{
    for (int phase = 0; phase < GBS_PHASES; phase++)
        terms[phase] = (gbs_outer_term){gradient->phases[phase].groups[lower].values,
                                        gbs_gradient_first(gradient, phase)};
}
