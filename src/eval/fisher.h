/* Standard errors of the couplings of a pairwise machine of bits or spins. */
#ifndef GBS_EVAL_FISHER_H
#define GBS_EVAL_FISHER_H

#include "eval/letters.h"

/* How the machine was fitted to the rows. */
typedef struct gbs_fit {
    const gbs_graph *graph;
    const gbs_letters *rows;
    double l2;
    bool by_conditionals; /* pseudo-likelihood, and not likelihood */
} gbs_fit;

/* `*errors` is units x units. */
gbs_status gbs_find_coupling_errors(gbs_arena *arena, const gbs_fit *fit, const gbs_context *ctx,
                                    double **errors);

#endif
