/* The components of a patch model, factored so that they can judge patches with noise on them. */
#ifndef GBS_MODELS_PATCHES_EXPERTS_H
#define GBS_MODELS_PATCHES_EXPERTS_H

#include "models/patches/patches.h"

typedef struct gbs_experts {
    gbs_gated gated;
    float *whiteners;  /* for each a lower triangle W, with W' W = inverse(C + noise I) */
    float *precisions; /* for each that inverse, or NULL */
    double *offsets;   /* log P(h) - log det(2 pi (C + noise I)) / 2 */

    /* Scratch for each worker. */
    double *squares;
    float *panels;
} gbs_experts;

gbs_experts gbs_experts_alloc(gbs_arena *arena, gbs_gated gated, size_t workers,
                              bool with_precisions);

/* Factors the present parameters, for noise of this variance. It uses any team. */
void gbs_experts_factor(const gbs_experts *experts, double noise);

/* Fails if a covariance was not positive definite, as only a damaged model's can be. */
gbs_status gbs_experts_check(const gbs_experts *experts);

/* For GBS_PANEL mean-free patches, one after another: P(h | x) as components x GBS_PANEL, and
 * log P(x), unless `log_probs` is NULL. */
void gbs_experts_judge(const gbs_experts *experts, const float *patches, size_t worker,
                       float *posteriors, double *log_probs);

#endif
