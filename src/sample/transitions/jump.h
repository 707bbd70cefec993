/* A Metropolis-Hastings move between the modes that a mixture Q maps.
 *
 * From the state x it draws z ~ Q(z | x) and z' ~ pi, and carries x from component z to z' by a
 * symmetric coupling of the two, which changes few units but those that tell them apart. The
 * proposal is then reversible under Q, so x' is accepted with probability
 * min(1, P(x') Q(x) / (P(x) Q(x'))). */
#ifndef GBS_SAMPLE_TRANSITIONS_JUMP_H
#define GBS_SAMPLE_TRANSITIONS_JUMP_H

#include "device/mixture_scores.h"

enum {
    GBS_JUMP_SWEEPS = 4 /* what a jump costs */
};

typedef struct gbs_jumps {
    const gbs_mixture *mixture;
    gbs_by_component prior;     /* pi, given any clamps */
    gbs_by_component log_prior; /* its logarithm, less any clamps' part in the side's scores */
    gbs_batch proposals;
    gbs_by_component *scores;
    double *log_odds, *scratch;
    uint8_t *from, *to; /* the components of each chain's latest jump */
    bool *are_accepted;
    double
        *passes; /* for each chain, the probabilities of its jumps to other components, added up */
} gbs_jumps;

/* The groups that jump: the marginalized side, whose few units sum a cluster up, if the retained
 * side can be summed out in its turn. */
static inline gbs_set gbs_jump_side(const gbs_graph *graph)
{
    return graph->lateral ? graph->retained : graph->marginalized;
}

gbs_jumps gbs_jumps_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains, bool greys);

/* Aims at a mixture's components, for chains that all have the same clamps. */
void gbs_jumps_aim(gbs_jumps *jumps, const gbs_mixture *mixture, const gbs_batch *chains);

/* One jump for each chain of a slice, if `side` is the jumping one and `jumps` is not NULL. The
 * slice's `first` is its place among the chains. The inputs that the side gives must be right
 * before, and are right after. */
void gbs_jump(const gbs_jumps *jumps, const gbs_batch *chains, gbs_set side, gbs_rng_key rng);

#endif
