/* Mends one channel of a picture by its expected patch log-likelihood (Zoran and Weiss 2011). Each
 * pass replaces overlapping patches by their means under the model, as if they had some noise, and
 * averages those. The passes assume less and less noise. */
#ifndef GBS_MODELS_PATCHES_EPLL_H
#define GBS_MODELS_PATCHES_EPLL_H

#include "models/patches/experts.h"

typedef struct gbs_epll {
    const gbs_context *ctx;
    size_t height, width;     /* each at least a patch's side */
    float *tones;             /* the channel, which the caller fills, and then finds mended */
    uint8_t *holes;           /* the same for whether each pixel is one; NULL in denoising */
    size_t channel, channels; /* for progress: how many are done, and how many there are in all */

    const float *log_shares; /* the model's own */
    gbs_experts experts;
    float *given, *sums, *counts; /* for each pixel */
    struct gbs_epll_batch *batch;
} gbs_epll;

/* It is for pictures of this size, or of a patch's where they are smaller. */
gbs_epll gbs_epll_alloc(gbs_arena *arena, const gbs_graph *graph, const gbs_context *ctx,
                        gbs_picture shape, bool has_holes);

/* Both need a team. `noise` is a deviation. */
gbs_status gbs_epll_denoise(gbs_epll *epll, double noise);
gbs_status gbs_epll_inpaint(gbs_epll *epll);

/* A first guess at the holes, as smooth as their rims allow. Some pixel must be no hole. */
gbs_status gbs_fill_smoothly(float *tones, const uint8_t *holes, size_t height, size_t width);

#endif
