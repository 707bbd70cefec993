/* The gradient of a dense coupling: a sum of outer products of lower values and weighted upper
 * means. It is made a block at a time, for the optimiser to use while it is in cache. */
#ifndef GBS_COUPLINGS_OUTER_H
#define GBS_COUPLINGS_OUTER_H

#include "units/units.h"

enum {
    GBS_OUTER_COLUMNS = 4 * GBS_PANEL /* of a block: enough to repay going through its lists */
};

/* The lower values of some rows. `first` is where those rows start among the weighted means. */
typedef struct gbs_outer_term {
    gbs_values values;
    size_t first;
} gbs_outer_term;

/* Each row's upper means times its weight. Where `step` is not 0, the gradient may be rounded, and
 * means between 0 and 1 also come rounded to that step. */
typedef struct gbs_weighted {
    gbs_values floats, rounded;
    float step;
} gbs_weighted;

/* One thread's view of up to 64 lower slots: for each, the rows in which it is on. */
typedef struct gbs_outer {
    const gbs_outer_term *terms;
    size_t term_count;
    size_t first_slot, slots;
    bool gathers, has_reals; /* whether a block needs the lists, and whether a dense product */
    gbs_lists rows_on;
    gbs_tile block;
} gbs_outer;

/* Room for terms of at most `rows` rows in all. */
gbs_outer gbs_outer_alloc(gbs_arena *arena, size_t rows);

/* Turns to the lower slots from `first_slot` on. */
void gbs_outer_begin(gbs_outer *outer, const gbs_units *lower, size_t first_slot,
                     const gbs_outer_term *terms, size_t term_count);

/* Narrows them to the whole blocks between the first and the last slot that is on in any row. */
void gbs_outer_trim(gbs_outer *outer);

/* The columns of a block: a panel, or GBS_OUTER_COLUMNS where the means are rounded. */
size_t gbs_outer_width(const gbs_outer *outer, gbs_weighted weighted);

/* Their gradient against the upper slots of a block, from `column` on. */
gbs_tile gbs_outer_block(const gbs_outer *outer, gbs_weighted weighted, size_t column,
                         gbs_ahead ahead);

/* That against one panel, added to `sums`, which has the panel's width. */
void gbs_outer_add(const gbs_outer *outer, gbs_weighted weighted, size_t column, gbs_tile sums);

#endif
