/* The dense coupling: a weight between every slot of a lower group and every slot of an upper.
 * Within one group it is symmetric: the weights above the diagonal count, and the rest mirror them.
 */
#ifndef GBS_COUPLINGS_DENSE_H
#define GBS_COUPLINGS_DENSE_H

#include "couplings/coupling.h"

enum {
    GBS_TILE_COLUMNS =
        8 * GBS_PANEL /* of a step; enough to repay listing the rows of its 64 lower slots */
};

/* Neither takes a layout. The second keeps a copy in bytes too, where that would pay. */
extern const gbs_coupling_ops gbs_dense, gbs_quantized_dense;

/* The weights with a row for each slot that a direction starts from. */
static inline gbs_panels gbs_dense_panels(const gbs_coupling *coupling, gbs_direction direction)
{
    return (gbs_panels){direction == GBS_UP || coupling->mirror_size == 0 ? coupling->weights
                                                                          : coupling->mirror,
                        coupling->ends[direction].stride, coupling->ends[1 - direction].stride};
}

/* Whether inputs from values of this form are rounded products (rough.h). */
bool gbs_dense_is_rough(const gbs_coupling *coupling, gbs_direction direction, gbs_form form);

/* Moves the biases by the shifts that the tiles have left in the step's scratch, so that the
 * weights' step changes no input at the centres. */
void gbs_dense_shift_biases(const gbs_coupling *coupling, const gbs_weight_step *step);

/* Copies some rows, within 64 slots, of the panel at `column` into the transpose. */
void gbs_dense_mirror_block(const gbs_coupling *coupling, gbs_range rows, size_t column);

/* In the block at (row, column) of a symmetric coupling, puts the weights that would join a unit to
 * itself back to zero. If `sides` is given, what centring made of their step is taken back too. */
void gbs_dense_clear_loops(const gbs_coupling *coupling, size_t row, size_t column,
                           const gbs_centre sides[2]);

/* Draws the weights of `rows` rows from rng.row on. */
void gbs_dense_draw_rows(const gbs_coupling *coupling, gbs_rng_key rng, float deviation,
                         size_t rows);
void gbs_draw_tile(gbs_tile tile, size_t first_column, gbs_rng_key rng, float deviation);

/* Visits `parts` runs of `rows` rows, each of which is padded. The tensor has a row for each slot
 * of the later layer, as scikit-learn has its components. */
gbs_status gbs_dense_visit(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                           const char *name, size_t parts, size_t rows);

/* The operations in dense_steps.c. */
void gbs_dense_cut(gbs_coupling *coupling);
void gbs_dense_add_gradient(const gbs_coupling *coupling, size_t number,
                            const gbs_statistics *statistics, gbs_outer outer, float *sums);
void gbs_dense_step(const gbs_coupling *coupling, size_t number, const gbs_weight_step *step,
                    gbs_outer outer);
void gbs_dense_end_step(const gbs_coupling *coupling, const gbs_weight_step *step);

/* Those in dense.c that an embedding shares. */
void gbs_dense_input(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                     bool add, gbs_values values, gbs_lists lists);
float *gbs_dense_entry(const gbs_coupling *coupling, size_t lower, size_t upper);
void gbs_dense_refresh(const gbs_coupling *coupling);

#endif
