/* Inputs, conditionals and free energies of a batch. */
#include "model/batch.h"

#include <string.h>

enum {
    /* A slice's rows share each panel of weights while it is in cache; more rows than this would
     * push their own inputs out. */
    MOST_SLICE_ROWS = 128
};

/* Work below this cost, some five microseconds, is not worth handing to another thread. */
#define LEAST_SLICE_COST 2e4

gbs_batch gbs_batch_take(gbs_pool *pool, const gbs_graph *graph, size_t rows, bool greys)
{
    gbs_batch batch = {graph, rows};

    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *units = &graph->groups[group].units;
        const bool visible = graph->groups[group].layer == 0;
        const gbs_form form =
            greys && visible && units->kind->form == GBS_BITS ? GBS_REALS : units->kind->form;
        gbs_state *state = &batch.groups[group];

        state->values = gbs_values_take(pool, form, rows, units->count);
        state->before = gbs_values_take(pool, form, rows, units->count);
        state->input = gbs_values_take(pool, GBS_REALS, rows, units->width);
        state->clamped = gbs_values_take(pool, GBS_BITS, rows, units->count);
        state->lists = gbs_lists_take(pool, state->values);
    }
    return batch;
}

void gbs_batch_slice(gbs_batch *slice, const gbs_batch *batch, gbs_range rows)
{
    slice->graph = batch->graph;
    slice->rows = rows.count;
    slice->first = batch->first + rows.first;
    slice->clamps = batch->clamps;
    for (size_t group = 0; group < batch->graph->group_count; group++) {
        const gbs_state *whole = &batch->groups[group];

        slice->groups[group] = (gbs_state){
            gbs_values_slice(whole->values, rows), gbs_values_slice(whole->before, rows),
            gbs_values_slice(whole->input, rows), gbs_values_slice(whole->clamped, rows),
            gbs_lists_from(whole->lists, rows.first)};
    }
}

size_t gbs_batch_pieces(const gbs_graph *graph, size_t rows, size_t sweeps)
{
    const double worth =
        gbs_graph_sweep_cost(graph) * (double)rows * (double)sweeps / LEAST_SLICE_COST;
    const size_t threads =
        worth >= (double)gbs_team_size() ? gbs_team_size() : gbs_max(1, (size_t)worth);

    return gbs_min(rows, threads * gbs_pieces(rows, threads * MOST_SLICE_ROWS));
}

static void push(const gbs_batch *batch, gbs_set from, bool changes_only)
{
    const gbs_graph *graph = batch->graph;
    bool add = changes_only;

    for (size_t group = 0; gbs_next_in(from, &group); group++, add = true) {
        const gbs_state *state = &batch->groups[group];
        gbs_lists lists = {0};

        if (changes_only)
            lists = gbs_list_changes(state->lists, state->values, state->before);
        else if (state->values.form != GBS_REALS)
            lists = gbs_list_active(state->lists, state->values);

        for (size_t i = 0; i < graph->coupling_count; i++) {
            const gbs_coupling *coupling = &graph->couplings[i];

            if (coupling->lower == group)
                gbs_dense_push(batch->groups[coupling->upper].input, add, state->values, lists,
                               coupling->up);
            else if (coupling->upper == group)
                gbs_dense_push(batch->groups[coupling->lower].input, add, state->values, lists,
                               coupling->down);
        }
    }
}

void gbs_batch_push(const gbs_batch *batch, gbs_set from)
{
    push(batch, from, false);
}

void gbs_batch_push_changes(const gbs_batch *batch, gbs_set from)
{
    bool all_listed = true;

    for (size_t group = 0; gbs_next_in(from, &group); group++)
        all_listed &= batch->groups[group].values.form != GBS_REALS;
    push(batch, from, all_listed);
}

gbs_fields gbs_batch_fields(const gbs_batch *batch, size_t group, gbs_temperature temperature)
{
    return (gbs_fields){temperature.own + batch->graph->groups[group].offset,
                        gbs_tile_of(batch->groups[group].input), temperature.beta};
}

static bool is_clamping(const gbs_batch *batch, size_t group)
{
    return batch->clamps && batch->graph->groups[group].layer == 0;
}

void gbs_batch_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                      gbs_draws draws)
{
    draws.row += (uint32_t)batch->first;
    for (size_t group = 0; gbs_next_in(groups, &group); group++) {
        const gbs_state *state = &batch->groups[group];
        const gbs_units units = gbs_graph_units(batch->graph, group, temperature.own);
        const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

        if (state->values.form != GBS_REALS || is_clamping(batch, group))
            gbs_values_copy(state->before, state->values);
        draws.group = (uint32_t)group;
        gbs_units_sample(&units, &fields, &draws, state->values);
        if (is_clamping(batch, group))
            gbs_values_copy_where(state->values, state->before, state->clamped);
    }
}

void gbs_batch_mean(const gbs_batch *batch, size_t group, gbs_temperature temperature,
                    gbs_values means)
{
    const gbs_units units = gbs_graph_units(batch->graph, group, temperature.own);
    const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

    gbs_units_mean(&units, &fields, means);
}

/* Sums one row's unclamped units out, and counts the clamped ones at their values. */
static double partial_log_normaliser(const gbs_batch *batch, size_t group,
                                     gbs_temperature temperature, size_t row)
{
    const gbs_state *state = &batch->groups[group];
    const gbs_units units = gbs_graph_units(batch->graph, group, temperature.own);
    const gbs_input_row input = {gbs_reals_of(state->input, row), temperature.beta};
    double sum = 0;

    for (size_t unit = 0; unit < units.count; unit++) {
        if (is_clamping(batch, group) && gbs_bit(gbs_bits_of(state->clamped, row), unit))
            sum -= gbs_unit_energy(&units, unit, input,
                                   gbs_units_get(&units, state->values, row, unit));
        else
            sum += gbs_unit_log_normaliser(&units, unit, input);
    }
    return sum;
}

void gbs_batch_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                           double *log_weights)
{
    memset(log_weights, 0, batch->rows * sizeof *log_weights);

    for (size_t group = 0; group < batch->graph->group_count; group++) {
        const gbs_units units = gbs_graph_units(batch->graph, group, temperature.own);
        const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

        if (side & gbs_only(group))
            gbs_units_subtract_energy(&units, batch->groups[group].values, log_weights);
        else if (!is_clamping(batch, group))
            gbs_units_add_log_normaliser(&units, &fields, log_weights);
        else
            for (size_t row = 0; row < batch->rows; row++)
                log_weights[row] += partial_log_normaliser(batch, group, temperature, row);
    }
}

double gbs_batch_base_log_z(const gbs_batch *batch, size_t row)
{
    double sum = 0;

    for (size_t group = 0; group < batch->graph->group_count; group++)
        sum += partial_log_normaliser(batch, group, gbs_independent(batch->graph), row);
    return sum;
}

static void copy_row(gbs_values to, size_t to_row, gbs_values from, size_t from_row)
{
    gbs_values_copy(gbs_values_slice(to, (gbs_range){to_row, 1}),
                    gbs_values_slice(from, (gbs_range){from_row, 1}));
}

void gbs_batch_copy_row(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row)
{
    for (size_t group = 0; gbs_next_in(to->graph->visible, &group); group++)
        copy_row(to->groups[group].values, to_row, from->groups[group].values, from_row);
}

void gbs_batch_swap_rows(const gbs_batch *left, const gbs_batch *right, size_t row)
{
    for (size_t group = 0; group < left->graph->group_count; group++) {
        gbs_values_swap(left->groups[group].values, right->groups[group].values, row);
        gbs_values_swap(left->groups[group].input, right->groups[group].input, row);
    }
}

void gbs_batch_inputs_if(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row,
                         gbs_change change)
{
    const gbs_graph *graph = from->graph;
    const gbs_units *units = &graph->groups[change.group].units;
    const double seen =
        gbs_units_get(units, from->groups[change.group].values, from_row, change.unit);
    float off = 0;
    float on = 0;
    const size_t old_slot = gbs_units_slot(units, change.unit, seen, &off);
    const size_t new_slot = gbs_units_slot(units, change.unit, change.value, &on);

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        if (coupling->lower != change.group)
            continue;

        const gbs_values input = to->groups[coupling->upper].input;
        copy_row(input, to_row, from->groups[coupling->upper].input, from_row);
        if (old_slot != new_slot)
            gbs_dense_add_row(gbs_reals_of(input, to_row), -off, coupling->up, old_slot);
        gbs_dense_add_row(gbs_reals_of(input, to_row), old_slot != new_slot ? on : on - off,
                          coupling->up, new_slot);
    }
}

void gbs_batch_repeat(gbs_batch *batch, const gbs_batch *from, size_t row)
{
    batch->clamps = from->clamps;
    for (size_t copy = 0; copy < batch->rows; copy++) {
        gbs_batch_copy_row(batch, copy, from, row);
        for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++)
            copy_row(batch->groups[group].clamped, copy, from->groups[group].clamped, row);
    }
}
