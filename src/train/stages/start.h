/* Where training starts: the independent model of the data, and small random weights. */
#ifndef GBS_TRAIN_STAGES_START_H
#define GBS_TRAIN_STAGES_START_H

#include "device/batch.h"
#include "train/dataset/dataset.h"

/* Sets the visible part of the graph's base. With `means`, a stack passes its means up to it. */
gbs_status gbs_fit_base(gbs_arena *arena, const gbs_graph *graph, const gbs_dataset *dataset,
                        bool means);

/* The deviation of a coupling's first weights. */
typedef float (*gbs_deviation_fn)(const gbs_graph *graph, const gbs_coupling *coupling);

/* One that is given for standardised units, in the units of the coupling's two groups. */
float gbs_scaled_deviation(const gbs_graph *graph, const gbs_coupling *coupling, double deviation);

/* Hinton (2010): large enough to tell the hidden units apart, and too small to mean anything. */
#define GBS_FIRST_WEIGHT 0.01

/* The deviation of all first weights, or else a rule for each coupling's. */
typedef struct gbs_first_weights {
    float deviation;
    gbs_deviation_fn rule;
} gbs_first_weights;

/* Starts the unit parameters at the base, with any sparsity target, and draws the weights. */
void gbs_start_parameters(const gbs_graph *graph, const gbs_context *ctx,
                          const gbs_optimizer_config *config, gbs_first_weights weights);

/* Each bias gives back what the new weights add at its neighbours' means under the base. Otherwise
 * large counts would drive those to an extreme from the start. `gather` computes a batch's inputs.
 */
gbs_status gbs_balance_biases(gbs_arena *arena, const gbs_graph *graph,
                              void (*gather)(const gbs_batch *means));

#endif
