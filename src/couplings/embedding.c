/* A table of vectors below a dense coupling. */
#include "couplings/embedding.h"

#include <string.h>

#include "couplings/dense.h"

void gbs_embedding_shape(gbs_coupling *coupling, const gbs_units *lower, const gbs_units *upper,
                         size_t width)
{
    const gbs_units side_by_side = {.stride = lower->count * gbs_padded(width)};

    gbs_dense_shape(coupling, &side_by_side, upper);
    coupling->vectors = (gbs_tile){NULL, lower->levels[0], width, gbs_padded(width)};
    coupling->size += coupling->vectors.rows * coupling->vectors.stride;
}

void gbs_embedding_look_up(const gbs_coupling *coupling, gbs_values indices, gbs_values vectors)
{
    const gbs_tile table = coupling->vectors;

    for (size_t row = 0; row < indices.rows; row++)
        for (size_t unit = 0; unit < indices.count; unit++)
            memcpy(gbs_reals_of(vectors, row) + unit * table.stride,
                   gbs_vector_of(coupling, gbs_indices_of(indices, row)[unit] - unit * table.rows),
                   table.stride * sizeof(float));
}
