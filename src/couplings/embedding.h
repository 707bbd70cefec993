/* The shared embedding (Dahl, Adams and Larochelle 2012). Each category has one vector, whichever
 * unit it stands in, and a dense coupling joins the units' vectors to the upper group. So the
 * weight of category k at unit i is vectors[k] x the rows of unit i. */
#ifndef GBS_COUPLINGS_EMBEDDING_H
#define GBS_COUPLINGS_EMBEDDING_H

#include "couplings/coupling.h"

/* Its layout. The lower units all have the same categories. */
typedef struct gbs_embedding_layout {
    size_t units, categories;
    size_t width; /* of a vector */
} gbs_embedding_layout;

/* The lower group acts through its units' vectors, each padded, side by side. Those are the slots
 * that the coupling's weights join. */
extern const gbs_coupling_ops gbs_embedding;

/* A row for each category. */
static inline gbs_tile gbs_embedding_vectors(const gbs_coupling *coupling)
{
    const gbs_embedding_layout *layout = coupling->layout;

    return (gbs_tile){coupling->weights + coupling->mirror_size, layout->categories, layout->width,
                      gbs_padded(layout->width)};
}

static inline float *gbs_vector_of(const gbs_coupling *coupling, size_t category)
{
    const gbs_tile vectors = gbs_embedding_vectors(coupling);

    return vectors.data + category * vectors.stride;
}

/* For any table of vectors among a coupling's weights: visits it, and steps its touched rows, whose
 * gradients start at column `first` of the sums. */
gbs_status gbs_visit_vectors(gbs_tensor_visitor visitor, const char *name, gbs_tile vectors);
void gbs_step_touched(const gbs_coupling *coupling, const gbs_weight_step *step, gbs_tile vectors,
                      size_t first);

#endif
