/* Makes a batch, slices it, and moves its rows on the host. */
#include "device/batch.h"

enum {
    /* A slice's rows share each panel of weights while it is in cache; more rows than this would
     * push their own inputs out. */
    MAX_SLICE_ROWS = 128
};

/* Work below this cost, some five microseconds, is not worth handing to another thread. */
#define MIN_SLICE_COST 2e4

gbs_batch gbs_batch_alloc(gbs_arena *arena, const gbs_graph *graph, size_t rows, bool greys)
{
    gbs_batch batch = {graph, rows};

    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *units = &graph->groups[group].units;
        const bool visible = graph->visible & gbs_only(group);
        const gbs_form form =
            greys && visible && units->kind->form == GBS_BITS ? GBS_REALS : units->kind->form;
        gbs_state *state = &batch.groups[group];

        state->values = gbs_values_alloc(arena, form, rows, units->count);
        state->before = gbs_values_alloc(arena, form, rows, units->count);
        state->input = gbs_values_alloc(arena, GBS_REALS, rows, graph->groups[group].fan_in);
        if (graph->groups[group].is_fed)
            state->fed = gbs_values_alloc(arena, GBS_REALS, rows, graph->groups[group].fan_in);
        if (graph->lateral && (graph->retained & gbs_only(group)))
            state->lateral = gbs_values_alloc(arena, GBS_REALS, rows, units->width);
        if ((graph->given & ~gbs_only(group)) != 0)
            state->shift = gbs_values_alloc(arena, GBS_REALS, rows, units->width);
        state->clamped = gbs_values_alloc(arena, GBS_BITS, rows, units->count);
        state->lists = gbs_lists_alloc(arena, state->values);
    }
    return batch;
}

void gbs_batch_hold_means(gbs_batch *batch, gbs_arena *arena, gbs_set groups)
{
    for (size_t group = 0; gbs_next_in(groups, &group); group++) {
        const size_t width = batch->graph->groups[group].units.width;
        gbs_state *state = &batch->groups[group];

        if (state->values.form != GBS_REALS) {
            state->values = gbs_values_alloc(arena, GBS_REALS, batch->rows, width);
            state->before = gbs_values_alloc(arena, GBS_REALS, batch->rows, width);
        }
    }
}

void gbs_batch_slice(gbs_batch *slice, const gbs_batch *batch, gbs_range rows)
{
    slice->graph = batch->graph;
    slice->device = batch->device;
    slice->rows = rows.count;
    slice->first = batch->first + rows.first;
    slice->clamps = batch->clamps;
    slice->fixed = batch->fixed;
    slice->encoded = batch->encoded;
    slice->means = batch->means;
    slice->encoded_first = batch->encoded_first + rows.first;
    for (size_t group = 0; group < batch->graph->group_count; group++) {
        const gbs_state *whole = &batch->groups[group];

        slice->groups[group] = (gbs_state){
            gbs_values_slice(whole->values, rows),  gbs_values_slice(whole->before, rows),
            gbs_values_slice(whole->input, rows),   gbs_values_slice(whole->lateral, rows),
            gbs_values_slice(whole->clamped, rows), gbs_values_slice(whole->fed, rows),
            gbs_values_slice(whole->shift, rows),   gbs_lists_from(whole->lists, rows.first)};
    }
}

void gbs_for_slices(const gbs_graph *graph, size_t rows, size_t sweeps, gbs_range_fn run,
                    void *context)
{
    const double worth =
        gbs_graph_sweep_cost(graph) * (double)rows * (double)sweeps / MIN_SLICE_COST;
    const size_t threads =
        worth >= (double)gbs_team_size() ? gbs_team_size() : gbs_max(1, (size_t)worth);

    gbs_parallel_slices(rows, gbs_min(rows, threads * gbs_div_ceil(rows, threads * MAX_SLICE_ROWS)),
                        run, context);
}

void gbs_for_slices_of(const gbs_batch *batch, size_t rows, size_t sweeps, gbs_range_fn run,
                       void *context)
{
    if (batch->device != NULL)
        run(context, (gbs_range){0, rows}, 0);
    else
        gbs_for_slices(batch->graph, rows, sweeps, run, context);
}

bool gbs_batch_lists_changes(const gbs_batch *batch, gbs_set groups)
{
    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        if (gbs_outgoing(&batch->groups[group]).form == GBS_REALS)
            return false;
    return true;
}

gbs_fields gbs_batch_fields(const gbs_batch *batch, size_t group, gbs_temperature temperature)
{
    return (gbs_fields){temperature.params + batch->graph->groups[group].offset,
                        gbs_tile_of(batch->groups[group].input), temperature.beta};
}

void gbs_batch_mean(const gbs_batch *batch, size_t group, gbs_temperature temperature,
                    gbs_values means)
{
    const gbs_units units = gbs_graph_units(batch->graph, group, temperature.params);
    const gbs_fields fields = gbs_batch_fields(batch, group, temperature);

    gbs_units_mean(&units, &fields, means);
}

void gbs_batch_copy_row(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row)
{
    for (size_t group = 0; gbs_next_in(to->graph->retained, &group); group++)
        gbs_values_copy_row(to->groups[group].values, to_row, from->groups[group].values, from_row);
}

void gbs_batch_trade_places(const gbs_batch *batch, size_t one, size_t other)
{
    gbs_batch left, right;

    if (one == other)
        return;
    gbs_batch_slice(&left, batch, (gbs_range){one, 1});
    gbs_batch_slice(&right, batch, (gbs_range){other, 1});
    gbs_batch_swap_rows(&left, &right, NULL);
    for (size_t group = 0; group < batch->graph->group_count; group++)
        gbs_values_swap(gbs_values_slice(batch->groups[group].before, (gbs_range){one, 1}),
                        gbs_values_slice(batch->groups[group].before, (gbs_range){other, 1}), 0);
}

void gbs_batch_repeat(gbs_batch *batch, const gbs_batch *from, size_t row)
{
    batch->clamps = from->clamps;
    for (size_t copy = 0; copy < batch->rows; copy++) {
        for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++) {
            gbs_values_copy_row(batch->groups[group].values, copy, from->groups[group].values, row);
            gbs_values_copy_row(batch->groups[group].clamped, copy, from->groups[group].clamped,
                                row);
        }
        for (size_t group = 0; batch->graph->given && group < gbs_given_group(batch->graph);
             group++)
            gbs_values_copy_row(batch->groups[group].shift, copy, from->groups[group].shift, row);
    }
}
