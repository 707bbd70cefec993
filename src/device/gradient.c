/* A gradient's memory, and its part for each coupling. */
#include "device/gradient.h"

#include <math.h>

#define MAX_UNEVEN 4 /* the largest weight over a phase's mean, for which a grid is fine enough */
#define MIN_GRID_WEIGHT 1e-20F /* so that the step is a normal float */

void gbs_gradient_alloc(gbs_gradient *gradient, gbs_arena *arena, const gbs_graph *graph,
                        size_t rows)
{
    gradient->graph = graph;
    gradient->max_rows = rows;
    gradient->uppers = graph->marginalized;
    for (size_t i = 0; i < graph->coupling_count; i++)
        gradient->uppers |= gbs_only(graph->couplings[i].upper);
    gradient->averaged[GBS_POSITIVE] = graph->marginalized;
    gradient->averaged[GBS_NEGATIVE] = graph->marginalized;
    gradient->weights = gbs_arena_alloc(arena, rows, sizeof *gradient->weights);
    for (size_t group = 0; gbs_next_in(gradient->uppers, &group); group++)
        gradient->weighted[group] =
            gbs_values_alloc(arena, GBS_REALS, rows, graph->groups[group].units.width);
    for (const gbs_coupling *coupling = graph->couplings;
         coupling < graph->couplings + graph->coupling_count; coupling++)
        if (gbs_can_quantize(coupling) && coupling->ends[0].kind->form != GBS_REALS &&
            coupling->ends[1].kind->form != GBS_REALS &&
            gradient->rounded[coupling->upper].data == NULL)
            gradient->rounded[coupling->upper] = gbs_values_alloc(
                arena, GBS_REALS, rows, gbs_words(coupling->ends[1].stride) * GBS_BLOCK);
    gradient->params = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *gradient->params);
    gradient->data_means =
        gbs_arena_alloc(arena, graph->unit_params_size, sizeof *gradient->data_means);
}

void gbs_gradient_choose_quantum(gbs_gradient *gradient, uint64_t update)
{
    float largest = 0;
    float min_mean = INFINITY;

    for (int phase = 0; phase <= GBS_NEGATIVE; phase++) {
        const float *weights = gbs_gradient_weights(gradient, phase);
        float sum = 0;

        for (size_t row = 0; row < gradient->phases[phase].rows; row++) {
            largest = fabsf(weights[row]) > largest ? fabsf(weights[row]) : largest;
            sum += fabsf(weights[row]);
        }
        min_mean = fminf(min_mean, sum / (float)gradient->phases[phase].rows);
    }

    const bool suits = largest > MIN_GRID_WEIGHT && largest <= MAX_UNEVEN * min_mean;

    gradient->step = suits ? largest / GBS_MEAN_STEPS : 0;
    gradient->dither = (uint32_t)(update * gradient->max_rows);
}

void gbs_scale_rows(gbs_values reals, const float *weights)
{
    for (size_t row = 0; row < reals.rows; row++)
        gbs_cpu()->scale_row(gbs_reals_of(reals, row), weights[row], reals.count);
}

gbs_statistics gbs_gradient_statistics(const gbs_gradient *gradient, const gbs_coupling *coupling,
                                       gbs_outer_term terms[GBS_PHASES])
{
    for (int phase = 0; phase < GBS_PHASES; phase++)
        terms[phase] =
            (gbs_outer_term){gbs_outgoing(&gradient->phases[phase].groups[coupling->lower]),
                             gbs_gradient_first(gradient, phase)};
    return (gbs_statistics){&gradient->graph->groups[coupling->lower].units,
                            terms,
                            GBS_PHASES,
                            {gradient->weighted[coupling->upper],
                             gradient->rounded[coupling->upper],
                             gbs_can_quantize(coupling) ? gradient->step : 0},
                            &gradient->touched,
                            gradient->waits,
                            gradient->weights};
}

void gbs_centre_step(gbs_weight_step *step, const gbs_graph *graph, const gbs_coupling *coupling,
                     float *centres, float *gradients)
{
    for (gbs_direction end = GBS_UP; end <= GBS_DOWN; end++) {
        const gbs_group *group = &graph->groups[gbs_direction_from(coupling, end)];

        step->centres[end] = centres + group->offset;
        step->bias_gradients[end] = gradients + group->offset;
        step->biases[end] = group->units.params;
    }
}
