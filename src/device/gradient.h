/* A gradient, as weighted batches of states: the sum over their rows of the weight times the
 * gradient of minus the free energy (Bengio 2009, equation 20). The data's weights are positive and
 * the chains' negative, and together they add up to zero. */
#ifndef GBS_DEVICE_GRADIENT_H
#define GBS_DEVICE_GRADIENT_H

#include "device/batch.h"

enum {
    GBS_POSITIVE,
    GBS_NEGATIVE,
    GBS_CLASSES, /* the positive rows tried with each class, where a label is learnt directly */
    GBS_PHASES
};

/* A weight with a smaller logarithm adds nothing to a float, and would only slow it down. */
#define GBS_MIN_LOG_WEIGHT (-20.0)

typedef struct gbs_gradient {
    const gbs_graph *graph;
    gbs_batch phases[GBS_PHASES];

    /* In each phase, the groups that enter by their means under their inputs, and not by their
     * values. A retained group among them must have those means for its values. */
    gbs_set averaged[GBS_PHASES];

    /* For each row of one phase after another. */
    size_t max_rows;
    gbs_set uppers; /* the groups that have weighted means */
    float *weights;
    gbs_values weighted[GBS_MAX_GROUPS]; /* each upper group's means, times the weight */
    gbs_values rounded[GBS_MAX_GROUPS];  /* the same rounded, for quantized couplings */
    float step;                          /* of those, or 0 where nothing is rounded */
    uint32_t dither;                     /* where the first row's rounding starts */
    gbs_touched touched;
    const float *waits; /* see gbs_statistics */

    /* Laid out like the unit parameters. The couplings' part is made later, a block at a time. */
    float *params;
    float *data_means; /* of each slot, in the positive phase */
    float total;       /* of the positive weights; where it is zero, the means are not set */
} gbs_gradient;

void gbs_gradient_alloc(gbs_gradient *gradient, gbs_arena *arena, const gbs_graph *graph,
                        size_t rows);

/* Where a phase's rows start in `weights` and `weighted`. */
static inline size_t gbs_gradient_first(const gbs_gradient *gradient, int phase)
{
    size_t first = 0;

    for (int earlier = 0; earlier < phase; earlier++)
        first += gradient->phases[earlier].rows;
    return first;
}

static inline float *gbs_gradient_weights(const gbs_gradient *gradient, int phase)
{
    return gradient->weights + gbs_gradient_first(gradient, phase);
}

/* A group's part of `weighted` for a slice of a phase. */
static inline gbs_values gbs_gradient_weighted(const gbs_gradient *gradient, int phase,
                                               size_t group, const gbs_batch *slice)
{
    return gbs_values_slice(
        gradient->weighted[group],
        (gbs_range){gbs_gradient_first(gradient, phase) + slice->first, slice->rows});
}

/* Lets the couplings that keep a quantized copy round the weighted means too, once the weights are
 * set. */
void gbs_gradient_choose_quantum(gbs_gradient *gradient, uint64_t update);

/* Multiplies each row by its weight. */
void gbs_scale_rows(gbs_values reals, const float *weights);

/* Takes in a slice of a phase, whose marginalized inputs are right. Threads may do so side by side.
 */
void gbs_gradient_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice);

/* Adds up `params` and `data_means`, once every row is weighed. */
void gbs_gradient_finish(gbs_gradient *gradient);

/* Centres a coupling's step on some centres, given the biases' gradients. Both are laid out like
 * the unit parameters. */
void gbs_centre_step(gbs_weight_step *step, const gbs_graph *graph, const gbs_coupling *coupling,
                     float *centres, float *gradients);

/* A coupling's part of the gradient. It points to `terms`. */
gbs_statistics gbs_gradient_statistics(const gbs_gradient *gradient, const gbs_coupling *coupling,
                                       gbs_outer_term terms[GBS_PHASES]);

#endif
