/* The coupling of items to hidden units: a vector for each item, with no transpose. A user meets
 * only the vectors of their own items, and an update steps only those that it has met. */
#include "couplings/dense.h"
#include "couplings/embedding.h"
#include "models/ratings/ratings.h"

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    (void)arena, (void)layout;
    coupling->size = coupling->ends[0].count * coupling->ends[1].stride;
    coupling->count = coupling->ends[0].count * coupling->ends[1].count;
    coupling->tiles = 0;
    return GBS_OK;
}

static gbs_tile vectors_of(const gbs_coupling *coupling)
{
    return (gbs_tile){coupling->weights, coupling->ends[0].count, coupling->ends[1].count,
                      coupling->ends[1].stride};
}

static void init(const gbs_coupling *coupling, gbs_rng_key rng, float deviation)
{
    gbs_draw_tile(vectors_of(coupling), 0, rng, deviation);
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    (void)prefix;
    return gbs_visit_vectors(visitor, name, vectors_of(coupling));
}

/* The sums have the gradients of the two couplings side by side. */
static void end_step(const gbs_coupling *coupling, const gbs_weight_step *step)
{
    gbs_step_touched(coupling, step, vectors_of(coupling),
                     coupling->lower * coupling->ends[1].stride);
}

/* It has no tiles to step. */
const gbs_coupling_ops gbs_item_vectors = {shape, .init = init, tensors, gbs_dense_step, end_step};
