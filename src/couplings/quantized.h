/* A dense coupling's weights as bytes. Inputs from bits or indices are bound by the speed of the
 * caches, so a quarter of the bytes take far less time. Each upper slot has a step of its own, a
 * whole number of quanta: its *scale*.
 *
 * Where the weights lie on such a grid, the copy is exact. In training it *leads*: inputs use the
 * rounded weights, the floats gather the steps, a scale grows when a weight outgrows it, and the
 * model that comes out is the rounded one. Products with reals are then rounded too (rough.h). */
#ifndef GBS_COUPLINGS_QUANTIZED_H
#define GBS_COUPLINGS_QUANTIZED_H

#include "couplings/coupling.h"

#define GBS_QUANTUM 0x1p-8F

typedef struct gbs_quantized {
    bool leads;
    bool in_use;
    gbs_panels bytes[2]; /* for each direction; none where a group holds reals */
    uint8_t *scales;
    size_t largest_scale;
    float *steps, *per_step; /* each scale in quanta, and its inverse */
    bool *overflows; /* for each block of 64 x 64: whether a weight has outgrown its scale */
} gbs_quantized;

/* Gives a quantized copy to a dense coupling that would gain by one. */
void gbs_quantized_alloc(gbs_coupling *coupling, gbs_arena *arena);

/* Copies the weights, if they lie on a grid or it leads. */
void gbs_quantized_refresh(const gbs_coupling *coupling);

/* Copies the block of 64 x 64 at (row, column). Threads may do so side by side. */
void gbs_quantized_copy_block(const gbs_coupling *coupling, size_t row, size_t column);

/* Raises the scales that the copied weights have outgrown. The copy goes out of use once they are
 * so coarse that the model would lose likelihood. */
void gbs_quantized_widen(const gbs_coupling *coupling);

/* The coupling's `input`, from bits or indices, while the copy is in use. */
void gbs_quantized_input(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                         bool add, gbs_values values, gbs_lists lists);

#endif
