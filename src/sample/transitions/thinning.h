/* Sweeps of an RBM over many rare bits, at a cost that follows the bits that are on.
 *
 * Each bit that is off is offered a chance c to come on, about three times its usual rate, and only
 * those offers are looked at. With p its probability given the hidden units, an offer is taken with
 * probability min(1, p / c), and a bit that is on goes off with probability (1 - p) min(1, c / p).
 * Where p <= c that is a Gibbs draw. Elsewhere it is slower, and still in detailed balance. */
#ifndef GBS_SAMPLE_TRANSITIONS_THINNING_H
#define GBS_SAMPLE_TRANSITIONS_THINNING_H

#include "device/batch.h"

typedef struct gbs_thinning {
    size_t lots;      /* a power of two */
    uint32_t *owners; /* the unit that each lot makes an offer to */
    double offers;    /* the mean number of lots that a sweep draws */
    float *chances;   /* of each unit */
} gbs_thinning;

/* What such a sweep costs as a share of a Gibbs sweep, where a row has `entries` bits on; or one,
 * for a graph that is not one layer of bits under another. */
double gbs_thinning_share(const gbs_graph *graph, double entries);

gbs_thinning gbs_thinning_alloc(gbs_arena *arena, const gbs_graph *graph);

/* Sets the chances by the graph's base. */
void gbs_thinning_aim(gbs_thinning *thinning, const gbs_graph *graph);

/* Draws the visible units and then the hidden, `sweeps` times, from rng.tick on. It reads the
 * weights only upwards, and leaves the hidden inputs right. */
void gbs_thinned_sweeps(const gbs_thinning *thinning, const gbs_batch *chains, gbs_rng_key rng,
                        size_t sweeps);

#endif
