/* Free energies and conditional probabilities of the rows of a batch. */
#include <string.h>

#include "device/cpu/cpu.h"

/* Sums one row's unclamped units out, and counts the clamped ones at their values. */
static double partial_log_normaliser(const gbs_batch *batch, size_t group,
                                     gbs_temperature temperature, size_t row)
{
    const gbs_state *state = &batch->groups[group];
    const gbs_units units = gbs_graph_units(batch->graph, group, temperature.params);
    const gbs_input_row input = {gbs_reals_of(state->input, row), temperature.beta};
    double sum = 0;

    for (size_t unit = 0; unit < units.count; unit++) {
        if (gbs_batch_is_clamped(batch, group, row, unit))
            sum -= gbs_unit_energy(&units, unit, input,
                                   gbs_units_get(&units, state->values, row, unit));
        else
            sum += gbs_unit_log_normaliser(&units, unit, input);
    }
    return sum;
}

/* The lateral inputs meet each pair from both ends. */
static double lateral_log_weight(const gbs_batch *batch, size_t group, size_t row)
{
    const gbs_graph *graph = batch->graph;
    const gbs_state *state = &batch->groups[group];
    double sum = 0.5 * gbs_values_dot(state->values, row, gbs_reals_of(state->lateral, row));

    for (const gbs_coupling *its = graph->couplings; its < graph->couplings + graph->coupling_count;
         its++)
        if (its->ops->excess != NULL && its->lower == group)
            sum += its->ops->excess(its, state->values, row);
    return sum;
}

void gbs_cpu_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                         double *log_weights)
{
    memset(log_weights, 0, batch->rows * sizeof *log_weights);

    for (size_t group = 0; gbs_next_in(batch->graph->visible | batch->graph->hidden, &group);
         group++) {
        const gbs_units units = gbs_graph_units(batch->graph, group, temperature.params);
        const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

        if (side & gbs_only(group))
            gbs_units_subtract_energy(&units, batch->groups[group].values, log_weights);
        else if (!gbs_batch_clamps(batch, group))
            gbs_units_add_log_normaliser(&units, &fields, log_weights);
        else
            for (size_t row = 0; row < batch->rows; row++)
                log_weights[row] += partial_log_normaliser(batch, group, temperature, row);
    }

    for (size_t group = 0; batch->graph->lateral && gbs_next_in(side, &group); group++)
        for (size_t row = 0; row < batch->rows; row++)
            log_weights[row] += temperature.beta * lateral_log_weight(batch, group, row);
    for (size_t group = 0; batch->graph->given != 0 && gbs_next_in(side, &group); group++)
        for (size_t row = 0; row < batch->rows; row++)
            log_weights[row] +=
                temperature.beta * gbs_values_dot(batch->groups[group].values, row,
                                                  gbs_reals_of(batch->groups[group].shift, row));
}

void gbs_cpu_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                           double *log_weights)
{
    const gbs_graph *graph = batch->graph;

    memset(log_weights, 0, batch->rows * sizeof *log_weights);
    for (size_t group = 0; gbs_next_in(groups, &group); group++) {
        const gbs_state *state = &batch->groups[group];
        const gbs_units units = gbs_graph_units(graph, group, temperature.params);
        const bool marginalized = graph->marginalized & gbs_only(group);

        gbs_units_subtract_energy(&units, state->values, log_weights);
        if (temperature.beta == 0 || !(marginalized || graph->lateral))
            continue;
        for (size_t row = 0; row < batch->rows; row++)
            log_weights[row] +=
                temperature.beta *
                (marginalized ? gbs_values_dot(state->values, row, gbs_reals_of(state->input, row))
                              : lateral_log_weight(batch, group, row));
    }
}

static bool is_complete(const gbs_state *state, size_t row)
{
    size_t seen = 0;

    for (size_t word = 0; word < gbs_words(state->clamped.count); word++)
        seen += (size_t)__builtin_popcountll(gbs_bits_of(state->clamped, row)[word]);
    return seen == state->clamped.count;
}

static double seen_log_conditional(const gbs_batch *batch, size_t group, size_t target, size_t row)
{
    const gbs_values values = batch->groups[target].values;
    const gbs_units *units = &batch->graph->groups[group].units;
    const gbs_input_row input = {gbs_reals_of(batch->groups[group].input, row), 1};
    double sum = 0;

    for (size_t unit = 0; unit < units->count; unit++)
        if (gbs_batch_is_clamped(batch, target, row, unit))
            sum -= gbs_unit_energy(units, unit, input, gbs_units_get(units, values, row, unit)) +
                   gbs_unit_log_normaliser(units, unit, input);
    return sum;
}

void gbs_batch_add_log_conditional(const gbs_batch *batch, size_t group, size_t target,
                                   double *sums)
{
    const gbs_values values = batch->groups[target].values;
    const gbs_units *units = &batch->graph->groups[group].units;
    const gbs_fields fields = gbs_batch_fields(batch, group, gbs_untempered(batch->graph));

    if (gbs_batch_clamps(batch, target)) {
        for (size_t row = 0; row < batch->rows; row++) {
            gbs_batch one;

            gbs_batch_slice(&one, batch, (gbs_range){row, 1});
            one.clamps = false;
            if (is_complete(&batch->groups[target], row))
                gbs_batch_add_log_conditional(&one, group, target, sums + row);
            else
                sums[row] += seen_log_conditional(batch, group, target, row);
        }
        return;
    }

    for (size_t row = 0; row < batch->rows; row++)
        sums[row] = -sums[row];
    gbs_units_add_log_normaliser(units, &fields, sums);
    for (size_t row = 0; row < batch->rows; row++)
        sums[row] =
            gbs_values_dot(values, row, gbs_reals_of(batch->groups[group].input, row)) - sums[row];
    gbs_units_subtract_energy(units, values, sums);
}

double gbs_batch_base_log_z(const gbs_batch *batch, size_t row)
{
    double sum = 0;

    for (size_t group = 0; gbs_next_in(batch->graph->visible | batch->graph->hidden, &group);
         group++)
        sum += partial_log_normaliser(batch, group, gbs_independent(batch->graph), row);
    return sum;
}
