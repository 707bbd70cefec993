/* Reconstruction error (Bengio 2009, section 4.6): -log P(row | the hidden units' means). */
#ifndef GBS_EVAL_RECONSTRUCTION_H
#define GBS_EVAL_RECONSTRUCTION_H

#include "model/scan.h"

/* One error a row, over the cells that it has. */
gbs_status gbs_reconstruction_errors(const gbs_graph *graph, const gbs_source *source,
                                     const gbs_options *options, double *errors);

#endif
