/* Sparse coding (Olshausen and Field 1997; Bengio 2009, section 4.6). A row's code h is the least
 *
 *     |x - W h|^2 / 2 + cost * sum |h|,
 *
 * where x is standardised, and each of the dictionary's atoms, the columns of W, has length one. */
#ifndef GBS_MODELS_SPARSE_CODING_SPARSE_CODING_H
#define GBS_MODELS_SPARSE_CODING_SPARSE_CODING_H

#include "model/job.h"
#include "train/learners/two_phase.h"

enum {
    GBS_CELLS, /* the groups */
    GBS_CODE
};

extern const gbs_model_type gbs_sparse_coding_type;
extern const gbs_method gbs_dictionary_learning;

/* The code's units are double ReLUs, whose gap is minus the cost. */
static inline float *gbs_code_gaps(const gbs_graph *graph)
{
    const gbs_units *units = &graph->groups[GBS_CODE].units;

    return units->params + (units->kind->param_count - 1) * units->stride;
}

/* The atoms, and their products with each other. */
typedef struct gbs_dictionary {
    const gbs_graph *graph;
    gbs_values identity, atoms, products;
} gbs_dictionary;

gbs_dictionary gbs_dictionary_alloc(gbs_arena *arena, const gbs_graph *graph);

/* Brings it up to date with the weights. */
void gbs_dictionary_read(const gbs_dictionary *dictionary);

/* Finds the codes of a batch whose hidden inputs are right, to within `tolerance`. It uses those
 * inputs up, and leaves the rows' reconstructions in the visible ones. */
void gbs_find_codes(const gbs_dictionary *dictionary, const gbs_batch *batch, float tolerance);

#endif
