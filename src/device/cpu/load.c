/* Rows of a source, into a batch. */
#include <math.h>
#include <string.h>

#include "data/source/contexts.h"
#include "device/cpu/cpu.h"
#include "units/strips.h"

#define HASH_FACTOR 0x9E3779B97F4A7C15U /* 2^64 over the golden ratio */

enum {
    ROWS_AHEAD = 6 /* that are on their way from memory while one is read */
};

static uint64_t hash_cells(uint64_t hash, const float *cells, size_t count)
{
    for (size_t unit = 0; unit < count; unit++) {
        uint32_t bits = UINT32_MAX;

        if (!isnan(cells[unit]))
            memcpy(&bits, &cells[unit], sizeof bits);
        hash = (hash ^ hash >> 29 ^ bits) * HASH_FACTOR;
    }
    return hash;
}

static void mark_missing(const gbs_units *units, float *cells, uint64_t *clamped, bool has_missing)
{
    memset(clamped, 0xFF, gbs_words(units->count) * sizeof *clamped);
    for (size_t unit = units->count; unit % GBS_PANEL != 0; unit++)
        gbs_set_bit(clamped, unit, false);

    for (size_t unit = 0; has_missing && unit < units->count; unit++) {
        if (isnan(cells[unit])) {
            cells[unit] = (float)units->kind->lowest;
            gbs_set_bit(clamped, unit, false);
        }
    }
}

/* `rng` is NULL to cut greys at one half. */
static void pack(const gbs_units *units, gbs_values values, size_t row, const float *cells,
                 const gbs_rng_key *rng)
{
    if (values.form == GBS_REALS) {
        memcpy(gbs_reals_of(values, row), cells, units->count * sizeof *cells);
    } else if (values.form == GBS_INDICES) {
        for (size_t unit = 0; unit < units->count; unit++)
            gbs_units_set(units, values, row, unit, cells[unit]);
    } else {
        for (gbs_range strip = {0}; gbs_next_strip(&strip, units->count);) {
            float cuts[GBS_STRIP];

            if (rng != NULL)
                gbs_cpu()->uniforms(cuts, strip.first, strip.count, rng, 0);
            gbs_cpu()->cut_bits(gbs_bits_of(values, row) + strip.first / GBS_PANEL,
                                cells + strip.first, rng != NULL ? cuts : NULL, strip.count);
        }
    }
}

static void load_rows(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                      int binarize, gbs_rng_key rng, uint64_t *keys)
{
    const gbs_schema *schema = source->schema;
    const bool drawn = source->has_greys && binarize != GBS_BINARIZE_THRESHOLD;
    const bool reads_bits = source->holds_bits && keys == NULL && !batch->clamps &&
                            batch->graph->given == 0 && batch->groups->values.form == GBS_BITS;
    float *cells[GBS_MAX_KINDS];

    /* The visible inputs are stale from here on, so their first row serves as scratch. */
    for (size_t group = 0; group < schema->group_count; group++)
        cells[group] = gbs_reals_of(batch->groups[group].input, 0);

    for (size_t row = 0, expected = 0; row < batch->rows; row++) {
        gbs_rng_key address = rng;

        for (; expected < gbs_min(row + ROWS_AHEAD, batch->rows); expected++)
            gbs_source_expect(source, rows[expected]);
        if (reads_bits) {
            gbs_source_read_bits(source, rows[row], gbs_bits_of(batch->groups->values, row));
            continue;
        }
        gbs_source_read(source, rows[row], cells);
        if (batch->graph->given != 0)
            gbs_enter_context(
                schema, gbs_context_at(source, rows[row]), cells,
                gbs_reals_of(batch->groups[gbs_given_group(batch->graph)].values, row));

        if (keys != NULL) {
            keys[row] = 0;
            for (size_t group = 0; group < gbs_input_groups(schema); group++)
                keys[row] = hash_cells(keys[row], cells[group], schema->groups[group].count);
            address.seed ^= keys[row];
        } else {
            address.row = rows[row];
        }

        for (size_t group = 0; group < schema->group_count; group++) {
            const gbs_state *state = &batch->groups[group];

            if (batch->clamps)
                mark_missing(&schema->groups[group], cells[group], gbs_bits_of(state->clamped, row),
                             gbs_row_has_missing(source, rows[row]));
            pack(&schema->groups[group], state->values, row, cells[group], drawn ? &address : NULL);
        }
    }
}

/* Gives a batch the first hidden layer of the one below: its means, or draws from them. */
static void pass_up(const gbs_batch *batch, gbs_batch *below, const uint32_t *rows, gbs_rng_key rng,
                    const uint64_t *keys)
{
    const gbs_graph *graph = below->graph;
    const gbs_set layer = gbs_graph_layer(graph, 1);
    gbs_batch one;

    for (size_t group = 0, to = 0; gbs_next_in(layer, &group); group++, to++) {
        below->groups[group].values = batch->groups[to].values;
        below->groups[group].before = batch->groups[to].before;
        if (batch->means)
            gbs_batch_mean(below, group, gbs_untempered(graph), batch->groups[to].values);
    }
    rng.seed = gbs_subseed(rng.seed, gbs_stack_height(graph), 0);
    for (size_t row = 0; !batch->means && row < batch->rows; row++) {
        const gbs_rng_key own = gbs_loaded_row(&one, below, row, rows, rng, keys);

        gbs_batch_sample(&one, layer, gbs_untempered(graph), own);
    }
}

void gbs_cpu_load_rows(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                       int binarize, gbs_rng_key rng, uint64_t *keys)
{
    gbs_batch below;

    if (gbs_sees_cells(batch->graph)) {
        load_rows(batch, source, rows, binarize, rng, keys);
        gbs_batch_condition(batch);
        return;
    }

    gbs_batch_below(&below, batch);
    gbs_batch_load(&below, source, rows, binarize, rng, keys);
    batch->graph->encoder->ops->encode(&below, source, rows, rng, keys);
    pass_up(batch, &below, rows, rng, keys);
}
