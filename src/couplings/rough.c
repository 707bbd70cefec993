/* Cuts a rough product into pieces whose rounded factors stay in the first caches. */
#include "couplings/rough.h"

enum {
    ROWS = 2 * GBS_PANEL,
    WORDS = GBS_PAIR_DEPTH / 2
};

typedef struct paired_panel {
    _Alignas(64) float words[WORDS * GBS_PANEL];
    float steps[GBS_PANEL];
} paired_panel;

static gbs_paired pair_panel(paired_panel *room, gbs_tile panel, gbs_range terms)
{
    panel.data += terms.first * panel.stride;
    panel.rows = terms.count;
    return gbs_cpu()->pair_columns(room->words, room->steps, panel);
}

static gbs_paired pair_values(float *words, float *steps, gbs_values values)
{
    const size_t stride = gbs_padded(values.count) / 2;

    if (values.form == GBS_REALS)
        return gbs_cpu()->pair_rows(words, steps, gbs_tile_of(values));

    for (size_t row = 0; row < values.rows; row++) {
        _Alignas(64) float reals[GBS_PAIR_DEPTH] = {0};

        gbs_cpu()->add_bits(reals, 1, gbs_bits_of(values, row), values.count);
        gbs_cpu()->pair_rows(words + row * stride, steps + row, (gbs_tile){reals, 1, values.count});
    }
    return (gbs_paired){{words, stride, 1}, steps};
}

static void push_terms(gbs_values input, bool add, gbs_values values, gbs_panels weights,
                       gbs_range terms)
{
    _Alignas(64) float words[ROWS * WORDS];
    float steps[ROWS];
    paired_panel room;
    const gbs_paired left = pair_values(words, steps, gbs_values_part(values, terms));

    for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
        const bool is_last = column + GBS_PANEL >= weights.columns;
        const gbs_tile next = is_last ? gbs_panel_at(weights, terms.first + terms.count, 0)
                                      : gbs_panel_at(weights, terms.first, column + GBS_PANEL);

        gbs_cpu()->multiply_pairs(
            gbs_columns_of(input, column, GBS_PANEL), add, left,
            pair_panel(&room, gbs_panel_at(weights, 0, column), terms), terms.count,
            gbs_ahead_of(next.data, gbs_min(next.rows, GBS_PAIR_DEPTH) * next.width, NULL));
    }
}

void gbs_rough_input(gbs_values input, bool add, gbs_values values, gbs_panels weights)
{
    for (size_t row = 0; row < values.rows; row += ROWS) {
        const gbs_range rows = {row, gbs_min(ROWS, values.rows - row)};

        for (size_t first = 0; first < values.count; first += GBS_PAIR_DEPTH)
            push_terms(gbs_values_slice(input, rows), add || first > 0,
                       gbs_values_slice(values, rows), weights,
                       (gbs_range){first, gbs_min(GBS_PAIR_DEPTH, values.count - first)});
    }
}

void gbs_rough_outer(gbs_tile out, bool add, gbs_tile left, gbs_tile right, gbs_ahead ahead)
{
    paired_panel rooms[2];
    size_t first = 0;

    do {
        const gbs_range terms = {first, gbs_min(GBS_PAIR_DEPTH, left.rows - first)};

        gbs_cpu()->multiply_pairs(out, add || first > 0, pair_panel(rooms, left, terms),
                                  pair_panel(rooms + 1, right, terms), terms.count, ahead);
        first += GBS_PAIR_DEPTH;
    } while (first < left.rows);
}
