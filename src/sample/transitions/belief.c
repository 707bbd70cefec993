/* Metropolis moves of a belief network's hidden layers. */
#include "sample/transitions/belief.h"

#include <string.h>

/* The rows of a group's scratch, for each chain. */
enum {
    MASK, /* ones at the slots of clamped units */
    TRIED,
    MASKED,
    SCRATCH_ROWS
};

/* Random numbers for each part of a move. */
enum {
    FOR_PROPOSALS,
    FOR_TESTS,
    FOR_ASCENT,
    FOR_LEAPS
};

static gbs_rng_key key_for(gbs_rng_key rng, size_t level, size_t part)
{
    rng.seed = gbs_subseed(rng.seed, level, part);
    return rng;
}

gbs_belief *gbs_belief_alloc(gbs_arena *arena, const gbs_graph *stack, size_t rows,
                             const gbs_batch *top, const gbs_batch *bottom)
{
    gbs_belief *belief = gbs_arena_alloc(arena, 1, sizeof *belief);

    if (belief == NULL)
        return NULL;
    belief->height = gbs_stack_height(stack);
    for (size_t level = belief->height; level-- > 0;) {
        const bool is_top = level + 1 == belief->height;
        const gbs_batch *lent = is_top ? top : (level == 0 ? bottom : NULL);
        const gbs_graph *graph = is_top ? stack : gbs_stack_decoder(stack, level);
        gbs_batch *batch = &belief->levels[level];

        *batch = lent != NULL ? *lent : gbs_batch_alloc(arena, graph, rows, false);
        batch->graph = graph;
        for (size_t group = 0, above = 0; !is_top && gbs_next_in(graph->hidden, &group); group++)
            batch->groups[group].values = batch[1].groups[above++].values;
        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
            const gbs_units *units = &graph->groups[group].units;

            belief->proposals[level][group] =
                gbs_values_alloc(arena, units->kind->form, rows, units->count);
            belief->scratch[level][group] =
                gbs_values_alloc(arena, GBS_REALS, rows * SCRATCH_ROWS, units->width);
        }
    }
    return belief;
}

void gbs_belief_slice(gbs_belief *slice, const gbs_belief *belief, gbs_range rows)
{
    slice->height = belief->height;
    slice->noisy = belief->noisy;
    for (size_t level = 0; level < belief->height; level++) {
        gbs_batch_slice(&slice->levels[level], &belief->levels[level], rows);
        for (size_t group = 0; gbs_next_in(belief->levels[level].graph->visible, &group); group++) {
            slice->proposals[level][group] =
                gbs_values_slice(belief->proposals[level][group], rows);
            slice->scratch[level][group] =
                gbs_values_slice(belief->scratch[level][group],
                                 (gbs_range){rows.first * SCRATCH_ROWS, rows.count * SCRATCH_ROWS});
        }
    }
}

void gbs_belief_ascend(const gbs_belief *belief, const gbs_graph *stack, gbs_rng_key rng)
{
    gbs_batch up;

    for (size_t level = 0; level + 1 < belief->height; level++) {
        gbs_batch_slice(&up, &belief->levels[level], (gbs_range){0, belief->levels->rows});
        up.graph = gbs_stack_level(stack, level);
        gbs_batch_compute_inputs(&up, up.graph->retained);
        gbs_batch_sample(&up, up.graph->marginalized, gbs_untempered(up.graph),
                         key_for(rng, level, FOR_ASCENT));
    }

    const gbs_batch *top = &belief->levels[belief->height - 1];

    gbs_batch_compute_inputs(top, top->graph->retained);
}

/* ---- The evidence ---------------------------------------------------------------------------- */

static float *scratch_of(const gbs_belief *belief, size_t level, size_t group, size_t row,
                         size_t part)
{
    return gbs_reals_of(belief->scratch[level][group], row * SCRATCH_ROWS + part);
}

/* Above the bottom, every value is held. */
static void mark_held(const gbs_belief *belief, size_t level, size_t row)
{
    const gbs_batch *batch = &belief->levels[level];

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++) {
        const gbs_units *units = &batch->graph->groups[group].units;
        float *mask = scratch_of(belief, level, group, row, MASK);

        for (size_t unit = 0; unit < units->count; unit++)
            for (size_t slot = units->first_slot[unit]; slot < units->first_slot[unit + 1]; slot++)
                mask[slot] = !batch->clamps || gbs_batch_is_clamped(batch, group, row, unit);
    }
}

static double log_normaliser(const gbs_graph *graph, size_t group, float *params, float *input)
{
    const gbs_units units = gbs_graph_units(graph, group, params);
    double sum = 0;

    gbs_units_add_log_normaliser(
        &units, &(gbs_fields){units.params, {input, 1, units.width, units.stride}, 1}, &sum);
    return sum;
}

static void take_inputs(const gbs_belief *belief, size_t level, size_t row)
{
    const gbs_batch *batch = &belief->levels[level];

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++)
        memcpy(scratch_of(belief, level, group, row, TRIED),
               gbs_reals_of(batch->groups[group].input, row), batch->groups[group].input.stride);
}

/* The log-likelihood of a level's evidence under the tried inputs, but for a constant: a unit whose
 * input is masked adds the same whatever the layer above. */
static double weigh_evidence(const gbs_belief *belief, size_t level, size_t row)
{
    const gbs_batch *batch = &belief->levels[level];
    const gbs_graph *graph = batch->graph;
    double sum = 0;

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        const size_t width = graph->groups[group].units.width;
        const float *tried = scratch_of(belief, level, group, row, TRIED);
        float *masked = scratch_of(belief, level, group, row, MASKED);

        memcpy(masked, tried, belief->scratch[level][group].stride);
        gbs_cpu()->multiply_row(masked, 1, scratch_of(belief, level, group, row, MASK), width);
        sum += gbs_values_dot(batch->groups[group].values, row, masked) -
               log_normaliser(graph, group, graph->parameters, masked);
        if (level > 0 || belief->noisy == NULL)
            continue;

        gbs_cpu()->scale_row(masked, -1, width);
        gbs_cpu()->add_row(masked, 1, tried, width);
        sum += log_normaliser(graph, group, belief->noisy, masked) -
               log_normaliser(graph, group, graph->parameters, masked);
    }
    return sum;
}

/* ---- A unit at a time ------------------------------------------------------------------------ */

static void try_flip(const gbs_belief *belief, size_t level, size_t row, size_t hidden,
                     gbs_flip flip)
{
    const gbs_graph *graph = belief->levels[level].graph;

    take_inputs(belief, level, row);
    for (const gbs_coupling *its = graph->couplings; its < graph->couplings + graph->coupling_count;
         its++)
        if (its->upper == hidden)
            its->ops->flip(its, GBS_DOWN, scratch_of(belief, level, its->lower, row, TRIED), flip);
}

static void keep_inputs(const gbs_belief *belief, size_t level, size_t row)
{
    const gbs_batch *batch = &belief->levels[level];

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++)
        memcpy(gbs_reals_of(batch->groups[group].input, row),
               scratch_of(belief, level, group, row, TRIED), batch->groups[group].input.stride);
}

static void test_units(const gbs_belief *belief, size_t level, size_t row, gbs_stream stream)
{
    const gbs_batch *batch = &belief->levels[level];
    const gbs_graph *graph = batch->graph;

    mark_held(belief, level, row);
    take_inputs(belief, level, row);

    double weight = weigh_evidence(belief, level, row);

    for (size_t group = 0, above = 0; gbs_next_in(graph->hidden, &group); group++, above++) {
        const gbs_units *units = &graph->groups[group].units;
        const gbs_values values = batch->groups[group].values;

        for (size_t unit = 0; unit < units->count; unit++) {
            const double from = gbs_units_get(units, values, row, unit);
            const double to = gbs_units_get(units, belief->proposals[level + 1][above], row, unit);

            if (from == to)
                continue;
            try_flip(belief, level, row, group, gbs_units_flip(units, unit, from, to));

            const double tried = weigh_evidence(belief, level, row);

            if (log(gbs_stream_uniform(&stream)) < tried - weight) {
                gbs_units_set(units, values, row, unit, to);
                keep_inputs(belief, level, row);
                weight = tried;
            }
        }
    }
}

void gbs_belief_sweep(const gbs_belief *belief, gbs_rng_key rng)
{
    const gbs_batch *top = &belief->levels[belief->height - 1];
    gbs_batch above;

    gbs_batch_sample(top, top->graph->marginalized, gbs_untempered(top->graph), rng);
    gbs_batch_compute_inputs(top, top->graph->marginalized);
    for (size_t level = belief->height - 1; level-- > 0;) {
        const gbs_batch *batch = &belief->levels[level];
        const gbs_rng_key tests = key_for(rng, level, FOR_TESTS);

        gbs_batch_slice(&above, batch + 1, (gbs_range){0, batch->rows});
        for (size_t group = 0; gbs_next_in(above.graph->visible, &group); group++)
            above.groups[group].values = belief->proposals[level + 1][group];
        gbs_batch_sample(&above, above.graph->visible, gbs_untempered(above.graph),
                         key_for(rng, level, FOR_PROPOSALS));

        gbs_batch_compute_inputs(batch, batch->graph->marginalized);
        for (size_t row = 0; row < batch->rows; row++)
            test_units(belief, level, row, gbs_stream_at(&tests, batch->first + row, 0));
    }
    gbs_batch_compute_inputs(top, top->graph->retained);
}

/* ---- All at once ----------------------------------------------------------------------------- */

static double weigh_columns(const gbs_belief *belief, size_t row)
{
    mark_held(belief, 0, row);
    take_inputs(belief, 0, row);
    return weigh_evidence(belief, 0, row);
}

/* The top's move is reversible, and the way down is the network's own, so only the evidence is left
 * in the test. */
void gbs_belief_leap(const gbs_belief *belief, const gbs_belief *spare, const gbs_jumps *jumps,
                     gbs_rng_key rng)
{
    const size_t last = belief->height - 1;
    const gbs_batch *top = &spare->levels[last];
    const gbs_graph *graph = top->graph;

    rng = key_for(rng, last, FOR_LEAPS);
    for (size_t row = 0; row < top->rows; row++)
        gbs_batch_copy_row(top, row, &belief->levels[last], row);
    gbs_batch_compute_inputs(top, graph->retained);
    gbs_gibbs_sweeps(top,
                     &(gbs_gibbs_config){gbs_untempered(graph), rng, jumps, .ends_stale = true},
                     (gbs_range){0, 1});
    for (size_t level = last; level-- > 0;) {
        const gbs_batch *batch = &spare->levels[level];

        gbs_batch_compute_inputs(batch, batch->graph->marginalized);
        if (level > 0)
            gbs_batch_sample(batch, batch->graph->visible, gbs_untempered(batch->graph),
                             key_for(rng, level, FOR_PROPOSALS));
    }

    gbs_batch_compute_inputs(belief->levels, belief->levels->graph->marginalized);
    for (size_t row = 0; row < top->rows; row++) {
        const bool passes = log(gbs_row_uniform(rng, top->first + row, 0)) <
                            weigh_columns(spare, row) - weigh_columns(belief, row);

        for (size_t level = 1; passes && level <= last; level++)
            gbs_batch_copy_row(&belief->levels[level], row, &spare->levels[level], row);
    }
    gbs_batch_compute_inputs(&belief->levels[last], graph->retained);
}
