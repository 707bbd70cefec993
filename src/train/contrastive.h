/* The objective of contrastive divergence. The negative chains restart at the data (CD-k: Bengio
 * 2009, Algorithm 1), or carry on from the last update (PCD: Tieleman 2008). */
#ifndef GBS_TRAIN_CONTRASTIVE_H
#define GBS_TRAIN_CONTRASTIVE_H

#include "train/gradient.h"
#include "train/positive.h"

typedef struct gbs_contrastive {
    gbs_positive positive;
    gbs_batch chains; /* between updates, their state is their hidden values */
    bool persistent;
    size_t steps;
    double mean_weight;
    gbs_gradient gradient;
} gbs_contrastive;

gbs_status gbs_contrastive_take(gbs_contrastive *objective, gbs_pool *pool, const gbs_graph *graph,
                                const gbs_lesson *lesson, const gbs_options *options);

/* Starts the chains, once the graph has its first parameters. */
void gbs_contrastive_start(const gbs_contrastive *objective, uint64_t seed);

/* Makes objective->gradient from one batch of rows. */
void gbs_contrastive_collect(gbs_contrastive *objective, const gbs_rows *rows, gbs_moment now);

gbs_status gbs_contrastive_keep(const gbs_contrastive *objective, gbs_keeper keeper);

#endif
