/* Loads rows, and runs the chains over their holes. */
#include "train/positive.h"

#include "sample/sweep.h"

enum {
    HOLE_SWEEPS = 3 /* a visit: fewer than the negative chains make, as most cells are held */
};

gbs_status gbs_positive_begin(gbs_positive *phase, gbs_pool *pool, const gbs_graph *graph,
                              const gbs_source *source, size_t rows)
{
    const bool greys = source->has_greys && source->schema->binarize == GBS_BINARIZE_NONE;

    *phase = (gbs_positive){source, gbs_batch_take(pool, graph, rows, greys)};
    if (source->holes > 0) {
        phase->first_hole = gbs_pool_take(pool, source->table->rows, sizeof *phase->first_hole);
        phase->holes = gbs_pool_take(pool, source->holes, sizeof *phase->holes);
    }
    GBS_TRY(gbs_pool_status(pool));

    for (size_t row = 1; source->holes > 0 && row < source->table->rows; row++)
        phase->first_hole[row] = phase->first_hole[row - 1] + source->holes_in[row - 1];
    return GBS_OK;
}

/* Moves the holes' values between a batch and the store. */
static void exchange(const gbs_positive *phase, const gbs_batch *batch, const uint32_t *rows,
                     bool storing)
{
    const gbs_graph *graph = batch->graph;

    for (size_t row = 0; row < batch->rows; row++) {
        float *hole = phase->holes + phase->first_hole[rows[row]];

        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
            const gbs_units *units = &graph->groups[group].units;
            const gbs_state *state = &batch->groups[group];

            for (size_t unit = 0; unit < units->count; unit++) {
                if (gbs_bit(gbs_bits_of(state->clamped, row), unit))
                    continue;
                if (storing)
                    *hole = (float)gbs_units_get(units, state->values, row, unit);
                else if (gbs_unit_can_take(units, unit, *hole))
                    gbs_units_set(units, state->values, row, unit, *hole);
                hole++;
            }
        }
    }
}

static void infer_holes(const gbs_positive *phase, const gbs_batch *batch, const uint32_t *rows,
                        gbs_moment now)
{
    const gbs_graph *graph = batch->graph;
    gbs_draws draws = {now.seed, GBS_FOR_POSITIVE_PHASE, .tick = now.update * (1 + HOLE_SWEEPS)};

    if (now.epoch == 0) {
        gbs_start_chains(batch, gbs_independent(graph), draws);
    } else {
        exchange(phase, batch, rows, false);
        gbs_batch_push(batch, graph->visible);
    }
    draws.tick++;
    gbs_sweep(batch, gbs_untempered(graph), draws, (gbs_range){0, HOLE_SWEEPS});
    exchange(phase, batch, rows, true);
}

void gbs_positive_fill(const gbs_positive *phase, gbs_batch *slice, const uint32_t *rows,
                       gbs_moment now)
{
    const gbs_source *source = phase->source;
    size_t complete = slice->rows;
    gbs_batch part;

    while (complete > 0 && gbs_row_has_holes(source, rows[complete - 1]))
        complete--;
    slice->clamps = complete < slice->rows;
    gbs_batch_load(slice, source, rows, source->schema->binarize,
                   (gbs_draws){now.seed, GBS_FOR_GREYS, .tick = now.epoch}, NULL);

    gbs_batch_slice(&part, slice, (gbs_range){0, complete});
    gbs_batch_push(&part, slice->graph->visible);
    if (slice->clamps) {
        gbs_batch_slice(&part, slice, (gbs_range){complete, slice->rows - complete});
        infer_holes(phase, &part, rows + complete, now);
    }
}

gbs_status gbs_positive_keep(const gbs_positive *phase, gbs_keeper keeper)
{
    if (phase->holes == NULL)
        return GBS_OK;
    return gbs_keep_floats(keeper, "run.holes", phase->holes, phase->source->holes);
}
