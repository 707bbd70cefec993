/* Keeps the inputs of a batch right: afresh, or from what has changed. */
#include "device/cpu/cpu.h"

static gbs_lists list_values(const gbs_state *state, bool changes_only)
{
    if (gbs_outgoing(state).form == GBS_REALS)
        return (gbs_lists){0};
    return changes_only ? gbs_list_changes(state->lists, state->values, state->before)
                        : gbs_list_active(state->lists, state->values);
}

/* Sums on a grid are exact, so a slice may choose the cheapest way to them and change no bit. */
static bool sums_exactly(const gbs_batch *batch, size_t group)
{
    const gbs_graph *graph = batch->graph;
    bool exactly = gbs_outgoing(&batch->groups[group]).form == GBS_BITS;

    for (size_t i = 0; exactly && i < graph->coupling_count; i++)
        if (graph->couplings[i].lower == group || graph->couplings[i].upper == group)
            exactly = gbs_coupling_is_exact(&graph->couplings[i]);
    return exactly;
}

static size_t listed_cost(const gbs_state *state, bool changes_only)
{
    return gbs_cpu()->count_bits(gbs_bits_of(state->values, 0),
                                 changes_only ? gbs_bits_of(state->before, 0) : NULL,
                                 state->values.rows * gbs_words(state->values.count));
}

/* Whether `from` is one group, whose inputs cost less afresh than from its changes. */
static bool is_cheaper_afresh(const gbs_batch *batch, gbs_set from)
{
    size_t group = 0;

    if (!gbs_next_in(from, &group) || from != gbs_only(group) || !sums_exactly(batch, group))
        return false;

    const gbs_state *state = &batch->groups[group];

    return gbs_min(listed_cost(state, false),
                   gbs_unlisted_cost(state->values.rows, state->values.count)) <
           listed_cost(state, true);
}

typedef enum extent {
    ALL_INPUTS,
    OTHER_SIDE,
    CHANGES /* to the other side */
} extent;

static void compute_inputs(const gbs_batch *batch, gbs_set from, extent what)
{
    const gbs_graph *graph = batch->graph;
    gbs_set begun = what == CHANGES ? ~(gbs_set)0 : 0;
    bool on_grid = what != CHANGES; /* all that has been sent so far */

    if (graph->given != 0 && what != CHANGES) {
        begun = gbs_graph_opposite(graph, from);
        for (size_t group = 0; gbs_next_in(begun, &group); group++)
            gbs_values_copy(batch->groups[group].input, batch->groups[group].shift);
    }

    for (size_t group = 0; gbs_next_in(from, &group); group++) {
        const gbs_state *state = &batch->groups[group];

        on_grid = on_grid && sums_exactly(batch, group);

        const bool unlisted =
            on_grid &&
            gbs_unlisted_cost(state->values.rows, state->values.count) < listed_cost(state, false);
        const gbs_lists lists = unlisted ? (gbs_lists){0} : list_values(state, what == CHANGES);

        for (size_t i = 0; i < graph->coupling_count; i++) {
            const gbs_coupling *coupling = &graph->couplings[i];
            const gbs_direction direction = coupling->lower == group ? GBS_UP : GBS_DOWN;
            const size_t to = gbs_direction_to(coupling, direction);
            const bool lateral = gbs_is_lateral(graph, coupling);

            if (gbs_direction_from(coupling, direction) != group ||
                (lateral && what != ALL_INPUTS) || gbs_is_given_coupling(graph, coupling))
                continue;
            if (direction == GBS_UP && coupling->ops->feed != NULL)
                coupling->ops->feed(coupling, state->values, state->fed);
            coupling->ops->input(coupling, direction,
                                 lateral ? batch->groups[to].lateral : batch->groups[to].input,
                                 begun & gbs_only(to), gbs_outgoing(state), lists);
            begun |= gbs_only(to);
        }
    }
}

void gbs_batch_condition(const gbs_batch *batch)
{
    const gbs_graph *graph = batch->graph;

    for (const gbs_coupling *its = graph->couplings; its < graph->couplings + graph->coupling_count;
         its++)
        if (gbs_is_given_coupling(graph, its))
            its->ops->input(its, GBS_UP, batch->groups[its->upper].shift, false,
                            batch->groups[its->lower].values, (gbs_lists){0});
}

void gbs_cpu_compute_inputs(const gbs_batch *batch, gbs_set from)
{
    compute_inputs(batch, from, ALL_INPUTS);
}

void gbs_cpu_update_inputs(const gbs_batch *batch, gbs_set from)
{
    const gbs_set changed = from & ~batch->fixed;
    const bool by_changes = gbs_batch_lists_changes(batch, changed) &&
                            (changed != from || !is_cheaper_afresh(batch, from));

    if (batch->graph->marginalized != 0)
        compute_inputs(batch, by_changes ? changed : from, by_changes ? CHANGES : OTHER_SIDE);
}

void gbs_batch_add_input(const gbs_batch *batch, const gbs_coupling *coupling,
                         gbs_direction direction, size_t from, size_t to, bool add)
{
    const gbs_state *state = &batch->groups[from];

    coupling->ops->input(coupling, direction, batch->groups[to].input, add, gbs_outgoing(state),
                         list_values(state, false));
}

void gbs_batch_merge_inputs(const gbs_batch *batch, size_t group)
{
    const gbs_state *state = &batch->groups[group];

    if (batch->graph->marginalized == 0)
        gbs_values_copy(state->input, state->lateral);
    else if (batch->graph->lateral)
        gbs_cpu()->add_row(gbs_reals_of(state->input, 0), 1, gbs_reals_of(state->lateral, 0),
                           batch->rows * state->input.stride / sizeof(float));
}

static void flip_inputs(const gbs_batch *batch, size_t row, size_t group, gbs_flip flip,
                        bool lateral)
{
    const gbs_graph *graph = batch->graph;

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];
        const gbs_direction direction = coupling->lower == group ? GBS_UP : GBS_DOWN;
        const gbs_state *to = &batch->groups[gbs_direction_to(coupling, direction)];

        if (gbs_direction_from(coupling, direction) != group ||
            gbs_is_lateral(graph, coupling) != lateral)
            continue;
        if (coupling->ops->follow != NULL)
            coupling->ops->follow(coupling, gbs_reals_of(to->lateral, row), to->values, row, flip);
        else
            coupling->ops->flip(coupling, direction,
                                gbs_reals_of(lateral ? to->lateral : to->input, row), flip);
    }
}

void gbs_batch_flip_laterally(const gbs_batch *batch, size_t row, size_t group, gbs_flip flip)
{
    flip_inputs(batch, row, group, flip, true);
}

void gbs_batch_inputs_if(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row,
                         gbs_change change)
{
    const gbs_graph *graph = from->graph;
    const gbs_units *units = &graph->groups[change.group].units;
    const double seen =
        gbs_units_get(units, from->groups[change.group].values, from_row, change.unit);
    const gbs_flip flip = gbs_units_flip(units, change.unit, seen, change.value);

    for (size_t group = 0; gbs_next_in(graph->marginalized, &group); group++)
        gbs_values_copy_row(to->groups[group].input, to_row, from->groups[group].input, from_row);
    for (size_t group = 0; graph->lateral && gbs_next_in(graph->retained, &group); group++)
        gbs_values_copy_row(to->groups[group].lateral, to_row, from->groups[group].lateral,
                            from_row);
    flip_inputs(to, to_row, change.group, flip, false);
    flip_inputs(to, to_row, change.group, flip, true);
}
