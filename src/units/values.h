/* The values of one group of units, in each row of a batch. */
#ifndef GBS_UNITS_VALUES_H
#define GBS_UNITS_VALUES_H

#include <limits.h>

#include "base/memory.h"
#include "base/run/parallel.h"
#include "kernels/kernels.h"

/* A slot is what a weight attaches to: a unit, or one category of a categorical unit. */
typedef enum gbs_form {
    GBS_BITS,    /* a bit for each unit */
    GBS_INDICES, /* for each unit, the number of its one slot that is on */
    GBS_REALS    /* a float for each slot; means always take this form */
} gbs_form;

/* A view, passed by value. */
typedef struct gbs_values {
    gbs_form form;
    size_t rows;
    size_t count;  /* bits, indices or floats in a row */
    size_t stride; /* bytes from one row to the next */
    char *data;
} gbs_values;

/* Zeroed rows. `data` is NULL if the arena has failed. */
gbs_values gbs_values_alloc(gbs_arena *arena, gbs_form form, size_t rows, size_t count);

static inline gbs_values gbs_values_slice(gbs_values values, gbs_range rows)
{
    if (values.data != NULL) {
        values.data += rows.first * values.stride;
        values.rows = rows.count;
    }
    return values;
}

/* The same rows within some slots, which start at a panel. Indices can only be taken whole. */
static inline gbs_values gbs_values_part(gbs_values values, gbs_range slots)
{
    if (values.data != NULL) {
        values.data +=
            values.form == GBS_BITS ? slots.first / CHAR_BIT : slots.first * sizeof(float);
        values.count = gbs_min(slots.count, values.count - slots.first);
    }
    return values;
}

static inline uint64_t *gbs_bits_of(gbs_values values, size_t row)
{
    return (uint64_t *)(void *)(values.data + row * values.stride);
}

static inline uint32_t *gbs_indices_of(gbs_values values, size_t row)
{
    return (uint32_t *)(void *)(values.data + row * values.stride);
}

static inline float *gbs_reals_of(gbs_values values, size_t row)
{
    return (float *)(void *)(values.data + row * values.stride);
}

static inline gbs_tile gbs_tile_of(gbs_values reals)
{
    return (gbs_tile){gbs_reals_of(reals, 0), reals.rows, reals.count,
                      reals.stride / sizeof(float)};
}

/* At most `most` columns from `first` on, with their padding. */
static inline gbs_tile gbs_columns_of(gbs_values reals, size_t first, size_t most)
{
    gbs_tile tile = gbs_tile_of(reals);

    tile.data += first;
    tile.width = gbs_min(most, gbs_padded(reals.count) - first);
    return tile;
}

static inline bool gbs_bit(const uint64_t *bits, size_t at)
{
    return bits[at / GBS_PANEL] >> at % GBS_PANEL & 1;
}

static inline void gbs_set_bit(uint64_t *bits, size_t at, bool on)
{
    const uint64_t bit = (uint64_t)1 << at % GBS_PANEL;

    bits[at / GBS_PANEL] = (bits[at / GBS_PANEL] & ~bit) | (on ? bit : 0);
}

/* Copies from.rows rows, between values of one shape. */
void gbs_values_copy(gbs_values to, gbs_values from);

static inline void gbs_values_copy_row(gbs_values to, size_t to_row, gbs_values from,
                                       size_t from_row)
{
    gbs_values_copy(gbs_values_slice(to, (gbs_range){to_row, 1}),
                    gbs_values_slice(from, (gbs_range){from_row, 1}));
}

/* Copies from.rows rows, but only the units whose bit is on in `chosen`. */
void gbs_values_copy_where(gbs_values to, gbs_values from, gbs_values chosen);

void gbs_values_swap(gbs_values left, gbs_values right, size_t row);

/* sums[slot] += weights[row] * value, over the rows. NULL weights are ones. */
void gbs_values_add_up(float *sums, gbs_values values, const float *weights);

/* out = left x right, of any width. `left` has out's rows, and is as deep as `right` has rows. */
void gbs_multiply(gbs_tile out, gbs_factor left, gbs_tile right);

/* The same rows with a float for each slot. */
void gbs_values_as_reals(gbs_values reals, gbs_values values);

/* The sum over one row's slots of value * vector[slot]. */
double gbs_values_dot(gbs_values values, size_t row, const float *vector);

/* Room to list the changes of bits or indices. Reals get none. */
gbs_lists gbs_lists_alloc(gbs_arena *arena, gbs_values values);
gbs_lists gbs_lists_from(gbs_lists lists, size_t first_row);

/* Lists the slots that are on, in the scratch space that `lists` gives. */
gbs_lists gbs_list_active(gbs_lists lists, gbs_values values);

/* Lists the slots that came on (+1) or went off (-1) since `before`. */
gbs_lists gbs_list_changes(gbs_lists lists, gbs_values values, gbs_values before);

#endif
