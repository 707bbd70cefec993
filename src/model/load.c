/* Rows of a source, into the visible side of a batch. */
#include <math.h>
#include <string.h>

#include "model/batch.h"
#include "units/strips.h"

#define HASH_FACTOR 0x9E3779B97F4A7C15U /* 2^64 over the golden ratio */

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

static void mark_holes(const gbs_units *units, float *cells, uint64_t *clamped, bool has_holes)
{
    memset(clamped, 0xFF, gbs_words(units->count) * sizeof *clamped);
    for (size_t unit = units->count; unit % GBS_PANEL != 0; unit++)
        gbs_set_bit(clamped, unit, false);

    for (size_t unit = 0; has_holes && unit < units->count; unit++) {
        if (isnan(cells[unit])) {
            cells[unit] = (float)units->kind->lowest;
            gbs_set_bit(clamped, unit, false);
        }
    }
}

/* `draws` is NULL to cut greys at one half. */
static void pack(const gbs_units *units, gbs_values values, size_t row, const float *cells,
                 const gbs_draws *draws)
{
    if (values.form == GBS_REALS) {
        memcpy(gbs_reals_of(values, row), cells, units->count * sizeof *cells);
    } else if (values.form == GBS_INDICES) {
        for (size_t unit = 0; unit < units->count; unit++)
            gbs_units_set(units, values, row, unit, cells[unit]);
    } else {
        for (gbs_range strip = {0}; gbs_next_strip(&strip, units->count);) {
            float cuts[GBS_STRIP];

            if (draws != NULL)
                gbs_cpu()->uniforms(cuts, strip.first, strip.count, draws, 0);
            gbs_cpu()->cut_bits(gbs_bits_of(values, row) + strip.first / GBS_PANEL,
                                cells + strip.first, draws != NULL ? cuts : NULL, strip.count);
        }
    }
}

void gbs_batch_load(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                    int binarize, gbs_draws draws, uint64_t *keys)
{
    const gbs_schema *schema = source->schema;
    const bool drawn = source->has_greys && binarize != GBS_BINARIZE_THRESHOLD;
    float *cells[GBS_MOST_KINDS];

    /* The visible inputs are stale from here on, so their first row serves as scratch. */
    for (size_t group = 0; group < schema->group_count; group++)
        cells[group] = gbs_reals_of(batch->groups[group].input, 0);

    for (size_t row = 0; row < batch->rows; row++) {
        gbs_draws address = draws;

        if (row + 1 < batch->rows)
            gbs_source_expect(source, rows[row + 1]);
        gbs_source_read(source, rows[row], cells);

        if (keys != NULL) {
            keys[row] = 0;
            for (size_t group = 0; group < schema->group_count; group++)
                keys[row] = hash_cells(keys[row], cells[group], schema->groups[group].count);
            address.seed ^= keys[row];
        } else {
            address.row = rows[row];
        }

        for (size_t group = 0; group < schema->group_count; group++) {
            const gbs_state *state = &batch->groups[group];

            if (batch->clamps)
                mark_holes(&schema->groups[group], cells[group], gbs_bits_of(state->clamped, row),
                           gbs_row_has_holes(source, rows[row]));
            pack(&schema->groups[group], state->values, row, cells[group], drawn ? &address : NULL);
        }
    }
}
