/* Chains over all the layers of a belief network, given evidence on its columns.
 *
 * The top two layers make Gibbs steps. Below those, a layer's units explain each other away, so
 * each is proposed from the layer above and accepted by the likelihood of the layer below. Columns
 * that are not clamped are summed out of that. */
#ifndef GBS_SAMPLE_TRANSITIONS_BELIEF_H
#define GBS_SAMPLE_TRANSITIONS_BELIEF_H

#include "sample/transitions/sweep.h"

/* A view. A level's hidden values are the visible ones of the next, and all but the top one have
 * the weights that go down. */
typedef struct gbs_belief {
    size_t height;
    gbs_batch levels[GBS_MAX_LAYERS];

    /* For each level's visible groups: a value for each unit, and three rows of slots. */
    gbs_values proposals[GBS_MAX_LAYERS][GBS_MAX_KINDS];
    gbs_values scratch[GBS_MAX_LAYERS][GBS_MAX_KINDS];

    /* NULL, or the bottom's unit parameters with the evidence of noisy cells added. */
    float *noisy;
} gbs_belief;

/* `top` and `bottom` lend their values to those levels, or are NULL. */
gbs_belief *gbs_belief_alloc(gbs_arena *arena, const gbs_graph *stack, size_t rows,
                             const gbs_batch *top, const gbs_batch *bottom);

void gbs_belief_slice(gbs_belief *slice, const gbs_belief *belief, gbs_range rows);

/* Draws each hidden layer from the one below, by the weights that go up. */
void gbs_belief_ascend(const gbs_belief *belief, const gbs_graph *stack, gbs_rng_key rng);

/* One move of every hidden unit. It leaves the top's hidden inputs right, and the bottom's visible
 * ones. */
void gbs_belief_sweep(const gbs_belief *belief, gbs_rng_key rng);

/* Proposes a move of the top graph, which may jump, with all the layers below drawn anew. It suits
 * weak evidence. `spare` is of the same shape, and the top's hidden inputs are right after. */
void gbs_belief_leap(const gbs_belief *belief, const gbs_belief *spare, const gbs_jumps *jumps,
                     gbs_rng_key rng);

/* How the free columns are distributed, given the bottom's inputs. */
static inline gbs_temperature gbs_belief_columns(const gbs_belief *belief)
{
    return (gbs_temperature){1, belief->noisy != NULL ? belief->noisy
                                                      : belief->levels->graph->parameters};
}

#endif
