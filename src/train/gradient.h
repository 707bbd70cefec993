/* A gradient, as weighted batches of states: the sum over their rows of the weight times the
 * gradient of minus the free energy (Bengio 2009, equation 20). The data's weights are positive and
 * the chains' negative, and together they add up to zero. */
#ifndef GBS_TRAIN_GRADIENT_H
#define GBS_TRAIN_GRADIENT_H

#include "couplings/outer.h"
#include "model/batch.h"

enum {
    GBS_POSITIVE,
    GBS_NEGATIVE,
    GBS_PHASES
};

/* A weight with a smaller logarithm adds nothing to a float, and would only slow it down. */
#define GBS_LEAST_LOG_WEIGHT (-20.0)

typedef struct gbs_gradient {
    const gbs_graph *graph;
    gbs_batch phases[GBS_PHASES];
    bool by_hidden; /* the negative states are hidden ones, and their visible values are means */

    /* For each row of the positive phase and then of the negative. */
    size_t most_rows;
    float *weights;
    gbs_values weighted[GBS_MOST_GROUPS]; /* each hidden group's means, times the weight */

    /* Laid out like the own parameters. The couplings' part is made later, a block at a time. */
    float *own;
    float *data_means; /* of each slot, in the positive phase */
    float total;       /* of the positive weights; where it is zero, the means are not set */
} gbs_gradient;

void gbs_gradient_take(gbs_gradient *gradient, gbs_pool *pool, const gbs_graph *graph, size_t rows);

/* Where a phase's rows start in `weights` and `weighted`. */
static inline size_t gbs_gradient_first(const gbs_gradient *gradient, int phase)
{
    return phase == GBS_POSITIVE ? 0 : gradient->phases[GBS_POSITIVE].rows;
}

static inline float *gbs_gradient_weights(const gbs_gradient *gradient, int phase)
{
    return gradient->weights + gbs_gradient_first(gradient, phase);
}

/* Takes in a slice of a phase, whose hidden inputs are right. Threads may do so side by side. */
void gbs_gradient_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice);

/* Adds up `own` and `data_means`, once every row is weighed. */
void gbs_gradient_finish(gbs_gradient *gradient);

/* The lower side of a coupling's gradient, for gbs_outer_begin(). */
void gbs_gradient_terms(const gbs_gradient *gradient, size_t lower,
                        gbs_outer_term terms[GBS_PHASES]);

#endif
