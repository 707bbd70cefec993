/* The solver's view of a fully visible machine: its free parameters, with the weights acting on
 * each unit's distance from its mean. A step of the weights then leaves the means' inputs as they
 * are, which saves most of the steps. */
#ifndef GBS_TRAIN_LEARNERS_CENTRED_H
#define GBS_TRAIN_LEARNERS_CENTRED_H

#include "device/batch.h"

/* One row, for the independent model's means and the inputs that they give. */
gbs_batch gbs_centres_alloc(gbs_arena *arena, const gbs_graph *graph);
void gbs_find_centres(const gbs_batch *centres);

/* From the graph's parameters to a vector, and back. The second brings both within bounds. */
void gbs_to_centred(const gbs_batch *centres, float *point);
void gbs_from_centred(const gbs_batch *centres, float *point);

/* Turns a gradient into that of the vector, before its couplings are folded. */
void gbs_centre_gradient(const gbs_batch *centres, const gbs_graph *slopes, gbs_outer scratch);

#endif
