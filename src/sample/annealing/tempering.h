/* Parallel tempering: each chain has a copy on every rung between the graph (rung 0) and the
 * independent model (the last), and neighbours trade states. Even and odd pairs take turns, which
 * moves states along the ladder fastest (Syed, Bouchard-Cote, Deligiannidis and Doucet 2022). */
#ifndef GBS_SAMPLE_ANNEALING_TEMPERING_H
#define GBS_SAMPLE_ANNEALING_TEMPERING_H

#include "sample/transitions/sweep.h"

typedef struct gbs_ladder {
    gbs_batch states; /* rung after rung */
    size_t chains, rungs;
    double *betas;
    float *params; /* each rung's unit parameters */

    /* For each row of `states`. The counts are of trades with the rung below, since the tuning. */
    double *accepted, *offered;
    bool *renewed; /* the state has been at the independent model since the start */
    bool *swaps;   /* of each chain, in the latest trade */
    double *scratch;
} gbs_ladder;

/* Evenly spaced rungs. Tuning may later use fewer, but no more. */
gbs_ladder gbs_ladder_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains, size_t rungs);

/* Works out each rung's parameters, after the graph's or the betas have changed. */
void gbs_ladder_temper(const gbs_ladder *ladder);

void gbs_ladder_rung(gbs_batch *slice, const gbs_ladder *ladder, size_t rung, gbs_range chains);

/* Disperses some chains on every rung. */
void gbs_ladder_start(const gbs_ladder *ladder, gbs_range chains, float *zeros, gbs_rng_key rng);

/* A round of trades, and then sweep number `step` on every rung. `round` counts all rounds. */
void gbs_ladder_step(const gbs_ladder *ladder, gbs_range chains, gbs_rng_key rng, size_t step,
                     uint64_t round);

/* The share of trades that a rung and the one below it have accepted since the tuning. */
double gbs_ladder_swap_rate(const gbs_ladder *ladder, size_t rung);

/* The rungs that would bring each swap rate to about two thirds. */
size_t gbs_ladder_rungs_wanted(const gbs_ladder *ladder);

/* Spaces `rungs` rungs so that their swap rates are alike, and clears the counts. */
void gbs_ladder_tune(gbs_ladder *ladder, size_t rungs);

#endif
