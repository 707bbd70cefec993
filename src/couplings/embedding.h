/* The shared embedding (Dahl, Adams and Larochelle 2012). Each category has one vector, whichever
 * unit it stands in, and a dense coupling joins the units' vectors to the upper group. So the
 * weight of category k at unit i is vectors[k] x the rows of unit i. */
#ifndef GBS_EMBEDDING_H
#define GBS_EMBEDDING_H

#include "couplings/coupling.h"

/* Completes a coupling whose groups are set. The lower units all have the same categories. */
void gbs_embedding_shape(gbs_coupling *coupling, const gbs_units *lower, const gbs_units *upper,
                         size_t width);

static inline bool gbs_is_embedding(const gbs_coupling *coupling)
{
    return coupling->vectors.rows > 0;
}

static inline float *gbs_vector_of(const gbs_coupling *coupling, size_t category)
{
    return coupling->vectors.data + category * coupling->vectors.stride;
}

/* Lays each row's vectors side by side, each padded: what the dense part takes as its values. */
void gbs_embedding_look_up(const gbs_coupling *coupling, gbs_values indices, gbs_values vectors);

#endif
