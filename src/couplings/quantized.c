/* Keeps the copy of a coupling's weights in bytes, and its scales. */
#include "couplings/quantized.h"

#include <string.h>

#include "couplings/dense.h"

enum {
    MIN_WEIGHTS = 1 << 15, /* fewer stay in the first two caches as they are */
    PANEL_COLUMNS = GBS_WORD_BYTES * GBS_PANEL,

    /* Rounding costs a row about the sum of the squared steps, times the lower layer's variance,
     * over 200. This sum of squared scales keeps that near 0.0004 of that layer's own entropy. */
    MAX_SQUARED_SCALES = 12000,

    /* A dense product costs as much as a list of this share of the units, in percent, for each row
     * and for a few rows more. */
    DENSE_PERCENT = 24,
    DENSE_START_ROWS = 4
};

static size_t block_count(const gbs_coupling *coupling)
{
    return gbs_words(coupling->ends[0].stride) * gbs_words(coupling->ends[1].stride);
}

void gbs_quantized_alloc(gbs_coupling *coupling, gbs_arena *arena)
{
    const gbs_units *ends = coupling->ends;
    const size_t slots = ends[1].stride;

    if (coupling->size < MIN_WEIGHTS)
        return;

    gbs_quantized *quantized = coupling->quantized = gbs_arena_alloc(arena, 1, sizeof *quantized);
    if (quantized == NULL || ends[0].kind->form == GBS_REALS || ends[1].kind->form == GBS_REALS ||
        ends[0].count > UINT16_MAX)
        return;

    for (gbs_direction from = GBS_UP; from <= GBS_DOWN; from++) {
        const size_t words = gbs_words(ends[1 - from].stride) * GBS_BLOCK;

        quantized->bytes[from] =
            (gbs_panels){gbs_arena_alloc_hot(arena, ends[from].stride, words * sizeof(float)),
                         ends[from].stride, words};
    }
    quantized->scales = gbs_arena_alloc(arena, slots, sizeof *quantized->scales);
    quantized->steps = gbs_arena_alloc(arena, slots, sizeof *quantized->steps);
    quantized->per_step = gbs_arena_alloc(arena, slots, sizeof *quantized->per_step);
    quantized->overflows = gbs_arena_alloc(arena, block_count(coupling), sizeof(bool));
}

/* The line that holds a row's weights from `column` on. */
static gbs_tile line_at(gbs_panels bytes, size_t row, size_t column)
{
    gbs_tile tile = gbs_panel_at(bytes, row, column / PANEL_COLUMNS * GBS_PANEL);

    tile.data += column % PANEL_COLUMNS / GBS_WORD_BYTES;
    return tile;
}

static gbs_tile block_at(const gbs_coupling *coupling, size_t row, size_t column)
{
    gbs_tile block = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), row, column);

    block.rows = gbs_min(block.rows, GBS_PANEL);
    return block;
}

static bool *overflow_at(const gbs_coupling *coupling, size_t row, size_t column)
{
    return coupling->quantized->overflows +
           column / GBS_PANEL * gbs_words(coupling->ends[0].stride) + row / GBS_PANEL;
}

void gbs_quantized_copy_block(const gbs_coupling *coupling, size_t row, size_t column)
{
    const gbs_quantized *quantized = coupling->quantized;

    if (!gbs_cpu()->round_block(line_at(quantized->bytes[GBS_UP], row, column),
                                line_at(quantized->bytes[GBS_DOWN], column, row),
                                block_at(coupling, row, column), quantized->per_step + column))
        *overflow_at(coupling, row, column) = true;
}

static void copy_panel(const gbs_coupling *coupling, size_t column)
{
    for (size_t row = 0; row < coupling->ends[0].stride; row += GBS_PANEL)
        gbs_quantized_copy_block(coupling, row, column);
}

/* Sets what follows from the scales. */
static void adopt_scales(const gbs_coupling *coupling)
{
    gbs_quantized *quantized = coupling->quantized;
    size_t squares = 0;

    quantized->largest_scale = 1;
    for (size_t slot = 0; slot < coupling->ends[1].stride; slot++) {
        const size_t scale = quantized->scales[slot] = gbs_max(quantized->scales[slot], 1);

        quantized->steps[slot] = (float)scale * GBS_QUANTUM;
        quantized->per_step[slot] = 1 / quantized->steps[slot];
        quantized->largest_scale = gbs_max(quantized->largest_scale, scale);
        squares += scale * scale;
    }
    quantized->in_use = quantized->largest_scale <= GBS_MAX_SCALE &&
                        (squares <= MAX_SQUARED_SCALES || !quantized->leads);
}

static void raise_scales(uint8_t *scales, gbs_tile block)
{
    for (size_t row = 0; row < block.rows; row++) {
        for (size_t slot = 0; slot < block.width; slot++) {
            const float size = fabsf(block.data[row * block.stride + slot]);

            while (!(size <= INT8_MAX * GBS_QUANTUM * (float)scales[slot]) &&
                   scales[slot] <= GBS_MAX_SCALE)
                scales[slot]++;
        }
    }
}

void gbs_quantized_widen(const gbs_coupling *coupling)
{
    const gbs_quantized *quantized = coupling->quantized;
    const size_t blocks = gbs_words(coupling->ends[0].stride);

    for (size_t column = 0; column < coupling->ends[1].stride; column += GBS_PANEL) {
        bool *overflows = overflow_at(coupling, 0, column);

        if (memchr(overflows, true, blocks) == NULL)
            continue;
        for (size_t block = 0; block < blocks; block++)
            if (overflows[block])
                raise_scales(quantized->scales + column,
                             block_at(coupling, block * GBS_PANEL, column));
        adopt_scales(coupling);
        copy_panel(coupling, column);
        memset(overflows, false, blocks);
    }
}

static bool is_on_grid(gbs_tile panel, size_t slot, size_t scale)
{
    const float step = (float)scale * GBS_QUANTUM;

    for (size_t row = 0; row < panel.rows; row++) {
        const float weight = panel.data[row * panel.stride + slot];
        const float steps = weight / step;

        if (!(steps >= INT8_MIN && steps <= INT8_MAX) || (float)(int)steps * step != weight)
            return false;
    }
    return true;
}

/* The least scales at which bytes hold the weights exactly, if there are any. */
static bool find_scales(const gbs_coupling *coupling)
{
    for (size_t slot = 0; slot < coupling->ends[1].stride; slot++) {
        const gbs_tile panel =
            gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), 0, slot - slot % GBS_PANEL);
        uint8_t *scale = coupling->quantized->scales + slot;

        for (*scale = 1; !is_on_grid(panel, slot % GBS_PANEL, *scale); ++*scale)
            if (*scale == GBS_MAX_SCALE)
                return false;
    }
    return true;
}

void gbs_quantized_refresh(const gbs_coupling *coupling)
{
    gbs_quantized *quantized = coupling->quantized;

    if (quantized->scales == NULL)
        return;
    if (!quantized->leads && !find_scales(coupling)) {
        memset(quantized->scales, 0, coupling->ends[1].stride);
        quantized->in_use = false;
        return;
    }
    adopt_scales(coupling);
    for (size_t column = 0; quantized->in_use && column < coupling->ends[1].stride;
         column += GBS_PANEL)
        copy_panel(coupling, column);
    gbs_quantized_widen(coupling);
}

void gbs_coupling_round(const gbs_coupling *coupling, const gbs_coupling *like)
{
    gbs_quantized *quantized = coupling->quantized;
    const gbs_panels weights = gbs_dense_panels(coupling, GBS_UP);

    if (quantized == NULL || quantized->scales == NULL)
        return;
    memmove(quantized->scales, like->quantized->scales, weights.columns);
    quantized->leads = true;
    gbs_quantized_refresh(coupling);

    for (size_t column = 0; quantized->in_use && column < weights.columns; column += GBS_PANEL) {
        const gbs_tile panel = gbs_panel_at(weights, 0, column);

        for (float *row = panel.data; row < panel.data + panel.rows * panel.stride;
             row += panel.stride)
            for (size_t slot = 0; slot < panel.width; slot++)
                row[slot] =
                    quantized->steps[column + slot] *
                    (float)(int)rint((double)row[slot] * quantized->per_step[column + slot]);
    }
}

gbs_status gbs_coupling_visit_scales(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                                     const char *name)
{
    const gbs_quantized *quantized = coupling->quantized;

    if (quantized == NULL || quantized->scales == NULL ||
        (visitor.restoring && gbs_archive_find(visitor.archive, name) == NULL))
        return GBS_OK;
    GBS_TRY(gbs_visit_floats(visitor, name, quantized->steps, coupling->ends[1].width));
    if (!visitor.restoring)
        return GBS_OK;

    for (size_t slot = 0; slot < coupling->ends[1].width; slot++)
        quantized->scales[slot] =
            (uint8_t)fminf(GBS_MAX_SCALE + 1, fmaxf(1, quantized->steps[slot] / GBS_QUANTUM));
    gbs_quantized_refresh(coupling);
    return GBS_OK;
}

size_t gbs_unlisted_cost(size_t rows, size_t count)
{
    return gbs_cpu()->multiply_bytes != NULL
               ? (rows + DENSE_START_ROWS) * count * DENSE_PERCENT / 100
               : SIZE_MAX;
}

void gbs_quantized_input(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                         bool add, gbs_values values, gbs_lists lists)
{
    const gbs_quantized *quantized = coupling->quantized;
    const gbs_panels bytes = quantized->bytes[direction];
    float quanta[PANEL_COLUMNS];

    for (size_t column = 0; direction == GBS_DOWN && column < PANEL_COLUMNS; column++)
        quanta[column] = GBS_QUANTUM;

    for (size_t word = 0; word < bytes.columns; word += GBS_PANEL) {
        const size_t column = GBS_WORD_BYTES * word;
        const gbs_tile out = gbs_columns_of(input, column, PANEL_COLUMNS);
        const gbs_tile words = gbs_panel_at(bytes, 0, word);
        const gbs_bytes panel =
            direction == GBS_UP
                ? (gbs_bytes){words, NULL, 1, quantized->steps + column}
                : (gbs_bytes){words, quantized->scales, quantized->largest_scale, quanta};

        /* A later sweep, which adds changes, finds the bytes in cache. */
        const gbs_ahead ahead = add ? (gbs_ahead){0} : gbs_next_panel(bytes, word);

        if (lists.index != NULL)
            gbs_cpu()->gather_bytes(out, add, lists, &panel, ahead);
        else
            gbs_cpu()->multiply_bytes(out, add, gbs_bits_of(values, 0), &panel, ahead);
    }
}
