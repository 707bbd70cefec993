/* A well that no chain has been to can grow until it outweighs the data, since nothing in the
 * gradient holds it down. Scouts fall into wells from dispersed starts, and one that finds a heavy
 * well takes the place of a chain. */
#ifndef GBS_TRAIN_LEARNERS_SCOUTS_H
#define GBS_TRAIN_LEARNERS_SCOUTS_H

#include "train/learners/learner.h"

typedef struct gbs_scouts {
    gbs_batch states;
    float *zeros;
    double *masses, *scratch; /* for the scouts, and then the chains */
} gbs_scouts;

gbs_scouts gbs_scouts_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains);

bool gbs_scouts_are_due(const gbs_learner *learner, uint64_t update);

/* The chains must hold both sides of a state. Their inputs are stale afterwards. */
void gbs_scout(const gbs_scouts *scouts, const gbs_batch *chains, uint64_t seed);

#endif
