/* Outer products. With bits or indices below, a slot's gradient is the sum of the weighted means of
 * the rows where it is on: the same gather that gives a field, run across the batch. */
#include "couplings/outer.h"

#include <string.h>

#include "couplings/rough.h"

gbs_outer gbs_outer_alloc(gbs_arena *arena, size_t rows)
{
    const gbs_values shape = {GBS_BITS, GBS_PANEL, rows};
    gbs_outer outer = {.rows_on = gbs_lists_alloc(arena, shape)};

    outer.rows_on.ones = NULL;
    outer.block = gbs_tile_of(gbs_values_alloc(arena, GBS_REALS, GBS_PANEL, GBS_OUTER_COLUMNS));
    return outer;
}

/* words[i] gains the slots that are on in the term's row i. */
static void mark_slots(uint64_t *words, const gbs_outer *outer, const gbs_units *units,
                       gbs_values values)
{
    if (values.form == GBS_BITS) {
        for (size_t row = 0; row < values.rows; row++)
            words[row] = gbs_bits_of(values, row)[outer->first_slot / GBS_PANEL];
        return;
    }

    const size_t last = gbs_unit_of_slot(units, outer->first_slot + outer->slots - 1);
    for (size_t unit = gbs_unit_of_slot(units, outer->first_slot); unit <= last; unit++) {
        for (size_t row = 0; row < values.rows; row++) {
            const size_t slot = gbs_indices_of(values, row)[unit] - outer->first_slot;

            words[row] |= (uint64_t)(slot < GBS_PANEL) << slot % GBS_PANEL;
        }
    }
}

/* Adds the 64 rows from `first` on to the lists. */
static void list_rows(const gbs_outer *outer, const gbs_units *lower, size_t first)
{
    _Alignas(64) uint64_t words[GBS_PANEL] = {0};

    for (const gbs_outer_term *term = outer->terms; term < outer->terms + outer->term_count;
         term++) {
        const size_t start = gbs_max(first, term->first);
        const size_t end = gbs_min(first + GBS_PANEL, term->first + term->values.rows);

        if (term->values.form != GBS_REALS && start < end)
            mark_slots(
                words + (start - first), outer, lower,
                gbs_values_slice(term->values, (gbs_range){start - term->first, end - start}));
    }
    gbs_cpu()->list_columns(outer->rows_on, words, (uint32_t)first);
}

void gbs_outer_begin(gbs_outer *outer, const gbs_units *lower, size_t first_slot,
                     const gbs_outer_term *terms, size_t term_count)
{
    size_t rows = 0;

    outer->terms = terms;
    outer->term_count = term_count;
    outer->first_slot = first_slot;
    outer->slots = gbs_min(GBS_PANEL, lower->width - first_slot);
    outer->has_reals = false;
    for (const gbs_outer_term *term = terms; term < terms + term_count; term++) {
        outer->has_reals |= term->values.form == GBS_REALS;
        if (term->values.form != GBS_REALS && term->values.rows > 0)
            rows = gbs_max(rows, term->first + term->values.rows);
    }
    outer->gathers = rows > 0 || !outer->has_reals;

    memset(outer->rows_on.length, 0, GBS_PANEL * sizeof *outer->rows_on.length);
    for (size_t first = 0; first < rows; first += GBS_PANEL)
        list_rows(outer, lower, first);
}

void gbs_outer_trim(gbs_outer *outer)
{
    gbs_lists *lists = &outer->rows_on;
    size_t first = 0;

    if (outer->has_reals)
        return;

    while (outer->slots > 0 && lists->length[outer->slots - 1] == 0)
        outer->slots--;
    while (first < outer->slots && lists->length[first] == 0)
        first++;
    first -= first % GBS_BLOCK;

    lists->index += first * lists->stride;
    lists->length += first;
    outer->first_slot += first;
    outer->slots -= first;
}

static void add_reals(const gbs_outer *outer, gbs_weighted weighted, size_t column, gbs_tile panel,
                      bool add, gbs_ahead ahead)
{
    for (const gbs_outer_term *term = outer->terms; term < outer->terms + outer->term_count;
         term++) {
        if (term->values.form != GBS_REALS)
            continue;

        const gbs_tile reals = gbs_columns_of(term->values, outer->first_slot, GBS_PANEL);
        const gbs_tile means =
            gbs_columns_of(gbs_values_slice(weighted.floats, (gbs_range){term->first, reals.rows}),
                           column, GBS_PANEL);

        if (weighted.step > 0)
            gbs_rough_outer(panel, add, reals, means, ahead);
        else
            gbs_cpu()->multiply(panel, add, (gbs_factor){reals.data, 1, reals.stride}, means,
                                ahead);
        add = true;
        ahead = (gbs_ahead){0};
    }
}

size_t gbs_outer_width(const gbs_outer *outer, gbs_weighted weighted)
{
    return !outer->has_reals && weighted.step > 0 && weighted.rounded.data != NULL
               ? GBS_OUTER_COLUMNS
               : GBS_PANEL;
}

static gbs_tile sum_block(const gbs_outer *outer, gbs_weighted weighted, size_t column,
                          gbs_tile block, bool add, gbs_ahead ahead)
{
    const size_t width = gbs_outer_width(outer, weighted);
    const gbs_tile means = gbs_columns_of(weighted.floats, column, gbs_min(width, block.width));

    block.rows = outer->slots;
    block.width = means.width;
    if (width > GBS_PANEL)
        gbs_cpu()->gather_means(
            block, add, outer->rows_on,
            gbs_columns_of(weighted.rounded, column / GBS_WORD_BYTES, GBS_PANEL), weighted.step,
            ahead);
    else if (outer->gathers)
        gbs_cpu()->gather(block, add, outer->rows_on, means, ahead);
    add_reals(outer, weighted, column, block, add || outer->gathers, ahead);
    return block;
}

gbs_tile gbs_outer_block(const gbs_outer *outer, gbs_weighted weighted, size_t column,
                         gbs_ahead ahead)
{
    return sum_block(outer, weighted, column, outer->block, false, ahead);
}

void gbs_outer_add(const gbs_outer *outer, gbs_weighted weighted, size_t column, gbs_tile sums)
{
    sum_block(outer, weighted, column, sums, true,
              gbs_ahead_of(sums.data, outer->slots * sums.stride, NULL));
}
