/* Loads rows, and runs the chains over their missing cells. */
#include "train/gradient/positive.h"

#include <math.h>

#include "device/classes.h"
#include "device/device.h"
#include "device/mean_field.h"
#include "sample/transitions/sweep.h"

enum {
    WAKE_SWEEPS = 8,   /* of latent units, which start afresh at each visit */
    MISSING_SWEEPS = 3 /* a visit: fewer than the negative chains make, as most cells are held */
};

/* Further rounds change the gradient by less than its noise. */
static const gbs_settling brisk = {3, 0.02F};

gbs_status gbs_positive_begin(gbs_positive *phase, gbs_arena *arena, const gbs_graph *graph,
                              const gbs_source *source, size_t rows)
{
    const bool greys = gbs_sees_cells(graph) && source->schema->binarize == GBS_BINARIZE_NONE;
    const size_t missing = gbs_missing_under(graph, source);

    if (graph->lateral && gbs_loads_greys(graph, source, greys))
        return GBS_FAIL(GBS_ERROR_USAGE, "--binarize none: units that are coupled to each other "
                                         "cannot stay grey; use sample or threshold");

    *phase = (gbs_positive){source, gbs_batch_alloc_for(arena, graph, source, rows, greys)};
    if (gbs_graph_latent(graph) != 0 && !graph->lateral && missing == 0) {
        phase->averaged = gbs_graph_latent(graph);
        gbs_batch_hold_means(&phase->batch, arena, graph->hidden);
    }
    if (missing > 0) {
        phase->first_missing =
            gbs_arena_alloc(arena, source->table->rows, sizeof *phase->first_missing);
        phase->missing = gbs_arena_alloc(arena, source->missing, sizeof *phase->missing);
    }
    GBS_TRY(gbs_arena_status(arena));

    for (size_t missing_cell = 0; missing_cell < missing; missing_cell++)
        phase->missing[missing_cell] = NAN;
    for (size_t row = 1; missing > 0 && row < source->table->rows; row++)
        phase->first_missing[row] = phase->first_missing[row - 1] + source->missing_in_row[row - 1];
    return GBS_OK;
}

/* Moves the missing cells' values between a batch and the store. */
static void exchange(const gbs_positive *phase, const gbs_batch *batch, const uint32_t *rows,
                     bool storing)
{
    const gbs_graph *graph = batch->graph;

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++)
        gbs_fetch(batch, batch->groups[group].values);
    for (size_t row = 0; row < batch->rows; row++) {
        float *missing_cell = phase->missing + phase->first_missing[rows[row]];

        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
            const gbs_units *units = &graph->groups[group].units;
            const gbs_state *state = &batch->groups[group];

            for (size_t unit = 0; unit < units->count; unit++) {
                if (gbs_bit(gbs_bits_of(state->clamped, row), unit))
                    continue;
                if (storing)
                    *missing_cell = (float)gbs_units_get(units, state->values, row, unit);
                else if (gbs_unit_can_take(units, unit, *missing_cell))
                    gbs_units_set(units, state->values, row, unit, *missing_cell);
                missing_cell++;
            }
        }
    }
    for (size_t group = 0; !storing && gbs_next_in(graph->visible, &group); group++)
        gbs_store(batch, batch->groups[group].values);
}

/* Draws the hidden units given the visible, and leaves all inputs right. */
static void wake(const gbs_batch *batch, gbs_train_step now)
{
    gbs_rng_key rng = {gbs_subseed(now.seed, 1, 0), GBS_FOR_POSITIVE_PHASE,
                       .tick = now.update * (1 + WAKE_SWEEPS)};
    gbs_batch clamped = *batch;

    clamped.fixed = batch->graph->visible;
    gbs_start_chains(&clamped, gbs_independent(batch->graph), rng);
    rng.tick++;
    gbs_sweep(&clamped, gbs_untempered(batch->graph), rng, (gbs_range){0, WAKE_SWEEPS});
}

static void settle_hidden(const gbs_positive *phase, const gbs_batch *batch, gbs_train_step now)
{
    if (gbs_graph_latent(batch->graph) == phase->averaged)
        gbs_mean_field(batch, brisk);
    else
        wake(batch, now);
}

/* Lets the labels go, or puts them back. */
static void hold_labels(const gbs_positive *phase, const gbs_batch *batch, const uint32_t *rows,
                        bool is_clamped)
{
    const gbs_state *label = &batch->groups[gbs_label_group(batch->graph)];

    for (size_t row = 0; row < batch->rows; row++) {
        const float given = phase->source->classes[rows[row]];

        if (!isnan(given)) {
            gbs_set_bit(gbs_bits_of(label->clamped, row), 0, is_clamped);
            *gbs_indices_of(label->values, row) = (uint32_t)given;
        }
    }
}

static void infer_missing(const gbs_positive *phase, const gbs_batch *batch, const uint32_t *rows,
                          gbs_train_step now)
{
    const gbs_graph *graph = batch->graph;
    gbs_rng_key rng = {now.seed, GBS_FOR_POSITIVE_PHASE, .tick = now.update * (1 + MISSING_SWEEPS)};

    gbs_batch_sample(batch, graph->visible, gbs_independent(graph), rng);
    exchange(phase, batch, rows, false);
    settle_hidden(phase, batch, now);

    rng.tick++;
    if (phase->hides_label)
        hold_labels(phase, batch, rows, false);
    gbs_sweep(batch, gbs_untempered(graph), rng, (gbs_range){0, MISSING_SWEEPS});
    if (phase->hides_label) {
        hold_labels(phase, batch, rows, true);
        gbs_batch_compute_inputs(batch, graph->retained);
    }
    exchange(phase, batch, rows, true);
}

void gbs_positive_fill(const gbs_positive *phase, gbs_batch *slice, const uint32_t *rows,
                       gbs_train_step now)
{
    const gbs_source *source = phase->source;
    size_t complete = slice->rows;
    gbs_batch part;

    while (phase->missing != NULL && complete > 0 &&
           gbs_row_has_missing(source, rows[complete - 1]))
        complete--;
    slice->clamps = complete < slice->rows;
    gbs_batch_load(slice, source, rows, source->schema->binarize,
                   (gbs_rng_key){now.seed, GBS_FOR_GREYS, .tick = now.epoch}, NULL);

    gbs_batch_slice(&part, slice, (gbs_range){0, complete});
    settle_hidden(phase, &part, now);
    if (slice->clamps) {
        gbs_batch_slice(&part, slice, (gbs_range){complete, slice->rows - complete});
        infer_missing(phase, &part, rows + complete, now);
    }
}

gbs_status gbs_positive_visit(const gbs_positive *phase, gbs_tensor_visitor visitor)
{
    if (phase->missing == NULL)
        return GBS_OK;
    return gbs_visit_floats(visitor, "run.holes", phase->missing, phase->source->missing);
}
