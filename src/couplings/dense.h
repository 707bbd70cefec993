/* The dense coupling: a weight between every slot of a lower group and every slot of an upper. */
#ifndef GBS_COUPLINGS_DENSE_H
#define GBS_COUPLINGS_DENSE_H

#include "units/values.h"

/* A matrix stored as panels of 64 columns, one after another, so that each is one stretch of memory
 * and stays in cache while a batch goes through it. Both sides are padded to whole blocks. */
typedef struct gbs_panels {
    float *data;
    size_t rows, columns;
} gbs_panels;

/* The part of a panel that starts at (row, column), where `column` is a panel's first. */
static inline gbs_tile gbs_panel_at(gbs_panels matrix, size_t row, size_t column)
{
    const size_t width = gbs_min(GBS_PANEL, matrix.columns - column);

    return (gbs_tile){matrix.data + column * matrix.rows + row * width, matrix.rows - row, width,
                      width};
}

static inline float *gbs_panels_entry(gbs_panels matrix, size_t row, size_t column)
{
    return gbs_panel_at(matrix, row, column - column % GBS_PANEL).data + column % GBS_PANEL;
}

typedef struct gbs_coupling {
    size_t lower, upper; /* groups */
    size_t offset;       /* of the weights among the model's parameters */
    gbs_panels up;       /* lower x upper: the weights themselves */
    gbs_panels down;     /* their transpose, for the way down */
} gbs_coupling;

/* input = values x weights, or input += that. Bits and indices come as `lists`. */
void gbs_dense_push(gbs_values input, bool add, gbs_values values, gbs_lists lists,
                    gbs_panels weights);

/* input += strength * one row of the weights. */
void gbs_dense_add_row(float *input, float strength, gbs_panels weights, size_t row);

/* Copies weights into the transpose: some rows, within 64 slots, of the panel at `column`, or all.
 */
void gbs_dense_mirror_block(const gbs_coupling *coupling, gbs_range rows, size_t column);
void gbs_dense_mirror(const gbs_coupling *coupling);

#endif
